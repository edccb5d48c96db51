#include "emulator/assembler/results.h"

#include <algorithm>

namespace twinptx::emulator::assembler {
namespace {

// A table of functions has fewer bytes than this.
constexpr std::uint64_t function_table_bytes = 1 << 20;

bool is_nan_as(StoredAs type, std::uint64_t bits) {
  switch (type) {
    case StoredAs::float16:
      return (bits & 0x7fff) > 0x7c00;
    case StoredAs::bfloat16:
      return (bits & 0x7fff) > 0x7f80;
    case StoredAs::float32:
      return (bits & 0x7fff'ffff) > 0x7f80'0000;
    default:
      return type == StoredAs::float64 && bits << 1 > 0xffe0'0000'0000'0000;
  }
}

unsigned bytes_of_float(StoredAs type) {
  if (type == StoredAs::float64) {
    return 8;
  }
  return type == StoredAs::float32 ? 4 : 2;
}

const ShadowBuffer* shadow_at(const ShadowBuffers& shadows, Address address) {
  const auto found = shadows.find(address);
  return found == shadows.end() ? nullptr : &found->second;
}

// Registered memory may start within a word.
const Allocation* buffer_around(const Snapshot& snapshot, Address address, unsigned bytes) {
  const auto* const buffer = snapshot.find(address);
  return buffer != nullptr ? buffer : snapshot.find(address + bytes - 1);
}

}  // namespace

const ShadowBuffers& Results::stores() const {
  return trial_ != nullptr ? trial_->memory : snapshot_.overwritten();
}

const ShadowBuffer* Results::stores_to(const Allocation& buffer) const {
  return shadow_at(stores(), buffer.address);
}

// What a trial has not touched is as it was before the launch.
const std::byte* Results::granule_of(const Allocation& buffer, std::uint64_t granule) const {
  if (trial_ != nullptr) {
    for (const auto* shadow :
         {stores_to(buffer), shadow_at(snapshot_.overwritten(), buffer.address)}) {
      if (shadow != nullptr && shadow->has(granule)) {
        return shadow->data() + granule * granule_bytes;
      }
    }
  }
  return buffer.data + granule * granule_bytes;
}

std::uint64_t Results::bits_at(Address address, unsigned bytes) const {
  const auto* const buffer = buffer_around(snapshot_, address, bytes);
  std::uint64_t bits = 0;
  for (unsigned at = 0; buffer != nullptr && at < bytes; ++at) {
    if (const auto offset = address + at - buffer->address; offset < buffer->bytes) {
      const auto byte = granule_of(*buffer, offset / granule_bytes)[offset % granule_bytes];
      bits |= std::to_integer<std::uint64_t>(byte) << 8 * at;
    }
  }
  return bits;
}

StoredAs Results::mark_at(Address address) const {
  const auto* const buffer = snapshot_.find(address);
  const auto* const shadow = buffer != nullptr ? stores_to(*buffer) : nullptr;
  return shadow != nullptr ? shadow->marks()[address - buffer->address] : StoredAs::none;
}

// The host may be at work on the bytes that neither has stored.
void Results::add_differences(const Results& other, const Allocation& buffer, std::uint64_t granule,
                              Words& words) const {
  const auto first = granule * granule_bytes;
  const auto bytes = std::min(granule_bytes, buffer.bytes - first);
  const auto* const own = granule_of(buffer, granule);
  const auto* const theirs = other.granule_of(buffer, granule);
  if (std::memcmp(own, theirs, bytes) == 0) {
    return;
  }
  const std::array shadows{stores_to(buffer), other.stores_to(buffer)};
  for (std::uint64_t at = 0; at < bytes; ++at) {
    const auto has_stored = [&](const ShadowBuffer* shadow) {
      return shadow != nullptr && is_store(shadow->marks()[first + at]);
    };
    const Address word = (buffer.address + first + at) / sizeof(Word) * sizeof(Word);
    if (own[at] != theirs[at] && std::ranges::any_of(shadows, has_stored) &&
        (words.empty() || words.back() != word)) {
      words.push_back(word);
    }
  }
}

Words Results::differences_from(const Results& other) const {
  Words words;
  for (const auto* const side : {this, &other}) {
    for (const auto& [address, shadow] : side->stores()) {
      // The barrier of a cooperative launch is the driver's.
      if (shadow.original().name == grid_workspace_name) {
        continue;
      }
      for (const auto granule : shadow.written_granules()) {
        add_differences(other, shadow.original(), granule, words);
      }
    }
  }
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

bool are_own_addresses(const Results& ptx, const Results& sass, Address word) {
  const auto is_own = [](Address address) {
    return address >= shared_window && address < device_window;
  };
  const auto start = word - word % sizeof(Address);
  const auto in_ptx = ptx.bits_at(start, sizeof(Address));
  const auto in_sass = sass.bits_at(start, sizeof(Address));
  const bool is_function = in_ptx >> 32 == function_window >> 32 && in_sass < function_table_bytes;
  const bool is_variable = in_ptx >= variable_window && in_ptx < heap_window;
  const bool is_same_window = in_ptx >> 40 == in_sass >> 40;
  // Both forms have the same `__device__` variables, so two addresses of those do differ.
  return is_function || (is_own(in_ptx) && is_own(in_sass) && !(is_variable && is_same_window));
}

bool are_nans(const Results& ptx, const Results& sass, Address word) {
  for (Address half = word; half < word + sizeof(Word); half += 2) {
    if (ptx.bits_at(half, 2) == sass.bits_at(half, 2)) {
      continue;
    }
    const auto type = ptx.mark_at(half);
    const auto bytes = bytes_of_float(type);
    const auto start = half - half % bytes;
    if (!is_nan_as(type, ptx.bits_at(start, bytes)) ||
        !is_nan_as(type, sass.bits_at(start, bytes))) {
      return false;
    }
  }
  return true;
}

void adopt(const Snapshot& snapshot, const Outcome& trial, const Words& words) {
  const Results ptx(snapshot);
  const Results sass(snapshot, trial);
  for (const auto word : words) {
    for (auto address = word; address < word + sizeof(Word); ++address) {
      if (is_store(ptx.mark_at(address)) || is_store(sass.mark_at(address))) {
        const auto& buffer = *snapshot.find(address);
        buffer.data[address - buffer.address] = static_cast<std::byte>(sass.bits_at(address, 1));
      }
    }
  }
}

Words without(const Words& words, const Words& others) {
  Words rest;
  std::ranges::set_difference(words, others, std::back_inserter(rest));
  return rest;
}

Words common_to(const Words& words, const Words& others) {
  Words both;
  std::ranges::set_intersection(words, others, std::back_inserter(both));
  return both;
}

}  // namespace twinptx::emulator::assembler
