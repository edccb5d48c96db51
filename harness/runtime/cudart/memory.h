// What the calls that allocate memory share with others.
#pragma once

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {

using emulator::MemoryKind;

cudaError_t allocate(Context& context, void** pointer, std::size_t bytes, MemoryKind kind);
// Whether the program got this very pointer for memory of one of these kinds.
bool was_allocated(const void* pointer, std::initializer_list<MemoryKind> kinds);
// Frees device memory in the order of a stream. It need not be from a pool.
cudaError_t release_in_stream(Context& context, const void* pointer, emulator::Stream stream);

// cudaMemPrefetchAsync. Memory is never anywhere else, so only the arguments are checked.
cudaError_t prefetch(const void* pointer, std::size_t bytes, int device, cudaStream_t stream);
cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaMemLocation where,
                     cudaStream_t stream);

}  // namespace twinptx::cudart
