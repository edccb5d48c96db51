// What the calls that allocate memory share with others.
#pragma once

#include <driver_types.h>

#include <cstddef>

namespace twinptx::cudart {

// cudaMemPrefetchAsync, less the place: memory is never anywhere else.
cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaStream_t stream);

}  // namespace twinptx::cudart
