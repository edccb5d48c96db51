// Copies and fills of one to three dimensions, and when they make the host wait.

#include <algorithm>
#include <cassert>

#include "runtime/core/device.h"

namespace twinptx::runtime {
namespace {

// From the first byte of the first row to the last byte of the last.
unsigned __int128 spanned_bytes(const PitchedAddress& side, const Extent& extent) {
  assert(!extent.empty());
  using Wide = unsigned __int128;
  return (Wide{extent.depth - 1} * side.slice_pitch) + (Wide{extent.height - 1} * side.row_pitch) +
         extent.width_bytes;
}

// Stops at the first row for which `transfer` returns false. That takes memory which was freed
// while the work waited for its turn.
template <class Transfer>
void for_each_row(const Extent& extent, Transfer transfer) {
  for (std::uint64_t z = 0; z < extent.depth; ++z) {
    for (std::uint64_t y = 0; y < extent.height; ++y) {
      if (!transfer(y, z)) {
        return;
      }
    }
  }
}

// How many of the bytes lie before the end of the allocation. A row may go on in the next one, if
// the program has mapped them side by side.
std::uint64_t first_piece(emulator::Device& gpu, Address start, std::uint64_t bytes) {
  const auto* const allocation = gpu.find_allocation(start);
  if (allocation == nullptr) {
    return bytes;
  }
  return std::min(bytes, allocation->address + allocation->bytes - start);
}

bool copy_row(emulator::Device& gpu, StreamId stream, Address to, Address from,
              std::uint64_t bytes) {
  for (std::uint64_t done = 0; done < bytes;) {
    const auto piece = first_piece(gpu, from + done, first_piece(gpu, to + done, bytes - done));
    if (!gpu.copy(to + done, from + done, piece, static_cast<emulator::Stream>(stream))) {
      return false;
    }
    done += piece;
  }
  return true;
}

void copy_rows(emulator::Device& gpu, StreamId stream, const Copy& work) {
  for_each_row(work.extent, [&](std::uint64_t y, std::uint64_t z) {
    return copy_row(gpu, stream, work.to.row(y, z), work.from.row(y, z), work.extent.width_bytes);
  });
}

// Whole elements, to be copied again and again. Empty if all their bytes are equal.
std::string pattern_of(const Fill& work) {
  constexpr std::uint64_t longest_bytes = 1 << 20;
  const std::string element(reinterpret_cast<const char*>(&work.value), work.element_bytes);
  std::string pattern;
  if (element.find_first_not_of(element[0]) != std::string::npos) {
    while (pattern.size() < std::min(work.extent.width_bytes, longest_bytes)) {
      pattern += element;
    }
  }
  return pattern;
}

void fill_rows(emulator::Device& gpu, StreamId stream, const Fill& work) {
  const auto pattern = pattern_of(work);
  const auto emulated = static_cast<emulator::Stream>(stream);
  // Returns how many of the bytes it has filled.
  const auto fill_some = [&](Address to, std::uint64_t bytes) -> std::uint64_t {
    if (pattern.empty()) {
      return gpu.fill(to, static_cast<std::uint8_t>(work.value), bytes, emulated) ? bytes : 0;
    }
    bytes = std::min(bytes, pattern.size());
    return gpu.copy(to, reinterpret_cast<Address>(pattern.data()), bytes, emulated) ? bytes : 0;
  };
  for_each_row(work.extent, [&](std::uint64_t y, std::uint64_t z) {
    const auto end = work.to.row(y, z) + work.extent.width_bytes;
    for (auto to = work.to.row(y, z); to < end;) {
      const auto filled = fill_some(to, first_piece(gpu, to, end - to));
      if (filled == 0) {
        return false;
      }
      to += filled;
    }
    return true;
  });
}

// A copy that has taken its source along, as the program may change pageable memory once the call
// has returned.
std::function<void()> staged_copy(emulator::Device& gpu, StreamId stream, Copy work) {
  const auto* const source =
      reinterpret_cast<const char*>(work.from.start);  // NOLINT(performance-no-int-to-ptr)
  const auto bytes = static_cast<std::size_t>(spanned_bytes(work.from, work.extent));
  const auto staged = std::make_shared<std::string>(source, bytes);
  work.from.start = reinterpret_cast<Address>(staged->data());
  return [&gpu, stream, work, staged] { copy_rows(gpu, stream, work); };
}

// The "API synchronization behavior" of the runtime's manual, and where that leaves a choice, an
// H200's: see tests/cli/programs/host_waits.cu.
bool host_waits(MemoryType to, MemoryType from, CallMode mode) {
  if (mode == CallMode::synchronous) {
    return to != MemoryType::device || from != MemoryType::device;
  }
  const bool from_host = from == MemoryType::pageable || from == MemoryType::page_locked;
  return to == MemoryType::pageable || (to == MemoryType::page_locked && from_host);
}

// cudaMemcpy from pageable memory waits for its stream, and returns with the data still on its way.
// On an H200, a kernel in a non-blocking stream then read old data in 98 of 100 tries at 1 MiB, and
// never at 64 KiB or less. Nor did it, in 20 tries, behind another such copy in its own stream.
bool outlasts_call(MemoryType to, MemoryType from, const Extent& extent) {
  return to == MemoryType::device && from == MemoryType::pageable &&
         extent.width_bytes * extent.height * extent.depth > 64 << 10;
}

}  // namespace

// Whether the rows lie within one allocation, or, if they may, in the host's pageable memory.
bool Device::can_reach(const PitchedAddress& side, const Extent& extent, bool on_device, Due due) {
  const auto* allocation = memory().find(side.start);
  if (const auto* const reserved = graph_memory().find(side.start);
      reserved != nullptr && (due == Due::later || graph_memory().is_live(reserved->address))) {
    allocation = reserved;
  }
  if (allocation == nullptr) {
    const bool is_in_window =
        side.start >= emulator::shared_window && side.start < emulator::windows_end;
    return !on_device && side.start != 0 && !is_in_window;
  }
  const auto offset = side.start - allocation->address;
  const auto bytes = spanned_bytes(side, extent);
  if (bytes <= allocation->bytes - offset || bytes <= mappings().accessible_bytes(side.start)) {
    return true;
  }
  if (options_.observers.overrun) {
    options_.observers.overrun({bytes, offset, allocation->bytes});
  }
  return false;
}

Status Device::check_copy(const Copy& work, Due due) {
  const auto& extent = work.extent;
  if (extent.empty()) {
    return Status::success;
  }
  if (extent.width_bytes > std::min(work.to.row_pitch, work.from.row_pitch)) {
    return extent.height == 1 ? Status::invalid_value : Status::invalid_pitch;
  }
  if (!can_reach(work.to, extent, work.to_device, due) ||
      !can_reach(work.from, extent, work.from_device, due)) {
    return Status::invalid_value;
  }
  return Status::success;
}

Status Device::enqueue(StreamId stream, const Copy& work) {
  if (const auto status = check_copy(work); status != Status::success || work.extent.empty()) {
    return status;
  }
  if (memory().type_of(work.from.start) == MemoryType::pageable &&
      !context_->backlog.claim_gpu(stream)) {
    add_gpu_step(stream, staged_copy(context_->gpu, stream, work));
  } else {
    add_gpu_step(stream, [this, stream, work] { copy_rows(context_->gpu, stream, work); });
  }
  return Status::success;
}

Status Device::check_fill(const Fill& work, Due due) {
  const auto& extent = work.extent;
  if (extent.empty()) {
    return Status::success;
  }
  const bool has_several_rows = extent.height > 1 || extent.depth > 1;
  if (has_several_rows && extent.width_bytes > work.to.row_pitch) {
    return Status::invalid_value;
  }
  const bool is_aligned = work.to.start % work.element_bytes == 0 &&
                          (!has_several_rows || work.to.row_pitch % work.element_bytes == 0);
  return is_aligned && can_reach(work.to, extent, /*on_device=*/true, due) ? Status::success
                                                                           : Status::invalid_value;
}

void Device::transfer(StreamId stream, const Copy& work) { copy_rows(context_->gpu, stream, work); }

void Device::transfer(StreamId stream, const Fill& work) { fill_rows(context_->gpu, stream, work); }

Status Device::enqueue(StreamId stream, const Fill& work) {
  if (const auto status = check_fill(work); status != Status::success || work.extent.empty()) {
    return status;
  }
  add_gpu_step(stream, [this, stream, work] { fill_rows(context_->gpu, stream, work); });
  return Status::success;
}

Status Device::copy(StreamId stream, const Copy& work, CallMode mode) {
  if (const auto status = enter(stream); status != Status::success) {
    return status;
  }
  if (captures().find(stream) != nullptr) {
    return mode == CallMode::asynchronous ? capture(stream, work)
                                          : captures().check_uncapturable(stream);
  }
  if (const auto status = check_copy(work); status != Status::success || work.extent.empty()) {
    return status;
  }
  const auto to = memory().type_of(work.to.start);
  const auto from = memory().type_of(work.from.start);
  const bool is_staged = outlasts_call(to, from, work.extent);
  if (is_staged && context_->staged_copy) {
    streams().wait(stream, context_->staged_copy);
  }
  if (!host_waits(to, from, mode)) {
    return enqueue(stream, work);
  }
  if (!context_->backlog.claim_gpu(stream)) {
    return Status::not_ready;
  }
  const auto earlier_work = tail(stream);
  enqueue(stream, work);
  context_->gpu.synchronize(is_staged ? earlier_work : tail(stream));
  if (is_staged) {
    context_->staged_copy = streams().mark(stream);
  }
  return report_fault();
}

// The host waits only for memory that it can read itself, and does not learn of a fault by it.
Status Device::fill(StreamId stream, const Fill& work, CallMode mode) {
  if (const auto status = enter(stream); status != Status::success || work.extent.empty()) {
    return status;
  }
  if (captures().find(stream) != nullptr) {
    return mode == CallMode::asynchronous ? capture(stream, work)
                                          : captures().check_uncapturable(stream);
  }
  const auto type = memory().type_of(work.to.start);
  const bool waits = mode == CallMode::synchronous &&
                     (type == MemoryType::page_locked || type == MemoryType::managed);
  if (waits && !context_->backlog.claim_gpu(stream)) {
    return Status::not_ready;
  }
  const auto status = enqueue(stream, work);
  if (waits && status == Status::success) {
    context_->gpu.synchronize(tail(stream));
  }
  return status;
}

}  // namespace twinptx::runtime
