#include "emulator/core/heap.h"

#include "emulator/core/faults.h"

namespace twinptx::emulator {

Address heap_allocate(Warp& warp, std::uint64_t bytes) {
  ++warp.block->branch_inputs;
  auto* buffer = warp.grid->memory.allocate(bytes, MemoryKind::heap);
  if (buffer == nullptr) {
    return 0;
  }
  for (auto* listener : warp.worker->listeners.all()) {
    listener->on_allocate(*buffer);
  }
  return buffer->address;
}

void heap_free(Warp& warp, unsigned lane, Address address) {
  if (address == 0) {
    return;
  }
  auto& memory = warp.grid->memory;
  const auto* buffer = memory.starting_at(address);
  if (buffer == nullptr || buffer->kind != MemoryKind::heap) {
    const bool freed_before = memory.find_freed(address) != nullptr;
    stop_launch(warp, Fault::illegal_address,
                {.rule = Rule::out_of_bounds,
                 .cause = Cause::invalid_free,
                 .values = findings::InvalidFree{thread_of(warp, lane), address, freed_before}});
  }
  for (auto* listener : warp.worker->listeners.all()) {
    listener->on_free(*buffer);
  }
  memory.release(*buffer);
  warp.worker->buffers.clear();
  ++warp.worker->progress;
}

}  // namespace twinptx::emulator
