#include "emulator/checks/initialization.h"

#include "emulator/checks/written_bytes.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

// Null if all its bytes have been written.
WrittenBytes* partly_written(const Buffer* buffer) {
  return buffer == nullptr ? nullptr : buffer->attachments.find<WrittenBytes>();
}

[[gnu::noinline]] void report_uninitialized(Warp& warp, const WarpAccess& access, const Site& site,
                                            unsigned lane) {
  report(warp, Rule::uninitialized_read, Severity::warning, site, [&] {
    const auto& buffer = *access.buffer;
    return Finding{
        .cause = buffer.is_shared ? Cause::shared : Cause::global,
        .values = findings::UninitializedRead{access_of(warp, lane, site), buffer_of(buffer),
                                              access.offset(lane), buffer.is_shared}};
  });
}

// Only an access of which no byte was written counts: copies of structs read their padding.
void check_written(Warp& warp, const WarpAccess& access, const Site& site,
                   const WrittenBytes& written) {
  // Libraries move whole tiles through shared memory, and ignore the part beyond the data.
  if (access.buffer->is_shared && site.in_library) {
    return;
  }
  if (access.shape == WarpAccess::Shape::contiguous &&
      written.all(access.offset(0), std::uint64_t{warp_size} * site.bytes)) {
    return;
  }
  for_each_lane(access.lanes, [&](unsigned lane) {
    if (!written.any(access.offset(lane), site.bytes)) {
      report_uninitialized(warp, access, site, lane);
    }
  });
}

// Apart from on_access, so that the usual access, to a buffer that is all written, is a bare test.
[[gnu::noinline]] void follow_access(Warp& warp, const WarpAccess& access, const Site& site,
                                     WrittenBytes& written) {
  if (site.reads) {
    check_written(warp, access, site, written);
  }
  if (site.writes) {
    access.for_each_range(site.bytes, [&](auto offset, auto bytes) { written.set(offset, bytes); });
    if (written.complete()) {
      access.buffer->attachments.remove<WrittenBytes>();
    }
  }
}

}  // namespace

void InitializationCheck::on_allocate(Buffer& buffer) {
  if (buffer.is_shared || buffer.kind == MemoryKind::device || buffer.kind == MemoryKind::heap) {
    buffer.attachments.add<WrittenBytes>(buffer.bytes);
  }
}

// A copy is no read: it passes on which bytes are written.
void InitializationCheck::on_transfer(const Transfer& transfer) {
  auto* written = partly_written(transfer.to.buffer);
  if (written == nullptr) {
    return;
  }
  const auto* source = partly_written(transfer.from.buffer);
  if (source != nullptr) {
    written->copy(transfer.to.offset, *source, transfer.from.offset, transfer.bytes);
  } else {
    written->set(transfer.to.offset, transfer.bytes);
  }
  if (written->complete()) {
    transfer.to.buffer->attachments.remove<WrittenBytes>();
  }
}

void InitializationCheck::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                                    const StoredValues* /*values*/) {
  if (auto* written = access.buffer->attachments.find<WrittenBytes>()) {
    follow_access(warp, access, site, *written);
  }
}

void count_as_unwritten(Buffer& buffer) { buffer.attachments.add<WrittenBytes>(buffer.bytes); }

std::vector<bool> written_flags(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<bool> flags(bytes, true);
  const auto* written = partly_written(&buffer);
  if (written != nullptr && !written->all(offset, bytes)) {
    for (std::uint64_t at = 0; at < bytes; ++at) {
      flags[at] = written->any(offset + at, 1);
    }
  }
  return flags;
}

}  // namespace twinptx::emulator
