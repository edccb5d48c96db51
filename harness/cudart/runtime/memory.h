// What the calls that allocate memory share with others.
#pragma once

#include "cudart/runtime/runtime.h"

namespace twinptx::cudart {

using emulator::MemoryKind;

cudaError_t allocate(Context& context, void** pointer, std::size_t bytes, MemoryKind kind);
// Whether the program got this very pointer for memory of one of these kinds.
bool was_allocated(const void* pointer, std::initializer_list<MemoryKind> kinds);
// Before memory is freed; it need not be from a pool.
void leave_pool(Context& context, const void* pointer);

// cudaMemPrefetchAsync, less the place: memory is never anywhere else.
cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaStream_t stream);

}  // namespace twinptx::cudart
