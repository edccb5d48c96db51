// Where CUDA 12 and 13 give one name different meanings. This file is compiled once for each.

#include "runtime/cudart/exports.h"

namespace twinptx::runtime::cudart {

const int abi_major = TWINPTX_CUDA_MAJOR;

extern "C" {

#if TWINPTX_CUDA_MAJOR == 12
cudaError_t cudaGetDeviceProperties_v2(void* properties, int ordinal) {
  return get_properties(properties, ordinal);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int ordinal,
                                 cudaStream_t stream) {
  return prefetch(pointer, bytes, ordinal, stream);
}

cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                    unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#else
cudaError_t cudaGetDeviceProperties(void* properties, int ordinal) {
  return get_properties(properties, ordinal);
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                 unsigned /*flags*/, cudaStream_t stream) {
  return prefetch(pointer, bytes, where, stream);
}
#endif

}  // extern "C"
}  // namespace twinptx::runtime::cudart
