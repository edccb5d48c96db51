// malloc and free in a kernel. They change the Memory, so a launch that calls them needs it alone.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// 0 if the heap is full.
Address heap_allocate(Warp& warp, std::uint64_t bytes);
// Stops the launch unless `address` is 0, or is live and came from heap_allocate.
void heap_free(Warp& warp, unsigned lane, Address address);

}  // namespace twinptx::emulator
