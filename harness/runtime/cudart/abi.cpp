// Where CUDA 12 and 13 give one name different meanings. This file is compiled once for each.

#include "runtime/cudart/memory.h"
#include "runtime/cudart/properties.h"
#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {

const int abi_major = TWINPTX_CUDA_MAJOR;

extern "C" {

#if TWINPTX_CUDA_MAJOR == 12
cudaError_t cudaGetDeviceProperties_v2(void* properties, int device) {
  return get_properties(properties, device);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int device,
                                 cudaStream_t stream) {
  return prefetch(pointer, bytes, device, stream);
}

cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                    unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#else
cudaError_t cudaGetDeviceProperties(void* properties, int device) {
  return get_properties(properties, device);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                 unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#endif

}  // extern "C"
}  // namespace twinptx::cudart
