// The calls of both APIs that make and free arrays, which are traced like other allocations.

#include <cuda.h>

#include "runtime/tracer/interpose.h"
#include "runtime/tracer/next_runtime.h"

namespace twinptx::runtime::tracer {
namespace {

template <class Handle>
cudaError_t note_array(cudaError_t status, Handle* handle, bool is_mipmapped = false) {
  if (status == cudaSuccess) {
    with_tracer([&](Tracer& tracer) { tracer.memory().add_array(*handle, is_mipmapped); });
  }
  return status;
}

// Under the lock throughout, or another thread could get the same handle in between.
cudaError_t free_array(const void* handle, const std::function<cudaError_t()>& call) {
  return with_tracer([&](Tracer& tracer) {
    const auto status = call();
    if (status == cudaSuccess) {
      tracer.memory().remove_array(handle);
    }
    return status;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                            std::size_t width, std::size_t height, unsigned flags) {
  return note_array(call_runtime(__func__, array, format, width, height, flags), array);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent size, unsigned flags) {
  return note_array(call_runtime(__func__, array, format, size, flags), array);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                     const cudaChannelFormatDesc* format, cudaExtent size,
                                     unsigned levels, unsigned flags) {
  return note_array(call_runtime(__func__, array, format, size, levels, flags), array, true);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return free_array(array, [&] { return call_runtime("cudaFreeArray", array); });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return free_array(array, [&] { return call_runtime("cudaFreeMipmappedArray", array); });
}

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return static_cast<CUresult>(note_array(call_driver(__func__, array, shape), array));
}

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return static_cast<CUresult>(note_array(call_driver(__func__, array, shape), array));
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                unsigned levels) {
  return static_cast<CUresult>(
      note_array(call_driver(__func__, array, shape, levels), array, true));
}

CUresult cuArrayDestroy(CUarray array) {
  return static_cast<CUresult>(
      free_array(array, [&] { return call_driver("cuArrayDestroy", array); }));
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) {
  return static_cast<CUresult>(
      free_array(array, [&] { return call_driver("cuMipmappedArrayDestroy", array); }));
}

}  // extern "C"
}  // namespace twinptx::runtime::tracer
