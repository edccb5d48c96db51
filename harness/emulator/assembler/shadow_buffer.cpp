#include "emulator/assembler/shadow_buffer.h"

#include <sys/mman.h>

#include "emulator/core/address_space.h"
#include "support/error.h"

namespace twinptx::emulator::assembler {

void ShadowBuffer::Unmap::operator()(std::byte* memory) const { munmap(memory, bytes); }

ShadowBuffer::ShadowBuffer(const Allocation& original) : original_(original) {
  const auto bytes = round_up(original.bytes + 1, granule_bytes);
  const auto size = 2 * bytes + bytes / granule_bytes;
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw Error("this machine has no room for a copy of {} bytes, in which to run the SASS",
                original.bytes);
  }
  memory_ = {static_cast<std::byte*>(memory), Unmap{size}};
  marks_ = reinterpret_cast<StoredAs*>(data() + bytes);
  states_ = reinterpret_cast<State*>(data() + 2 * bytes);
  // One touched byte would take 2 MiB.
  if (size > 2 << 20) {
    madvise(memory, size, MADV_NOHUGEPAGE);
  }
}

void ShadowBuffer::touch(std::uint64_t granule, bool writes, const ShadowBuffer* earlier) {
  auto& state = states_[granule];
  if (state == State::empty) {
    const auto* const from =
        earlier != nullptr && earlier->has(granule) ? earlier->data() : original_.data;
    std::memcpy(data() + granule * granule_bytes, from + granule * granule_bytes,
                bytes_of(granule));
    state = State::filled;
  }
  if (writes && std::exchange(state, State::written) != State::written) {
    written_.push_back(granule);
  }
}

void ShadowBuffer::note_access(const WarpAccess& access, const Site& site,
                               const ShadowBuffer* earlier) {
  const auto* const stored = site.stored.data();
  const bool is_uniform =
      std::all_of(stored, stored + site.bytes, [&](StoredAs as) { return as == *stored; });
  access.for_each_range(site.bytes, [&](std::uint64_t offset, unsigned bytes) {
    for (auto granule = offset / granule_bytes; granule * granule_bytes < offset + bytes;
         ++granule) {
      touch(granule, site.writes, earlier);
    }
    if (site.writes && is_uniform) {
      std::fill_n(marks_ + offset, bytes, std::max(*stored, StoredAs::untyped));
    } else if (site.writes) {
      for (unsigned at = 0; at < bytes; ++at) {
        marks_[offset + at] = std::max(site.stored[at & (site.bytes - 1U)], StoredAs::untyped);
      }
    }
  });
}

}  // namespace twinptx::emulator::assembler
