#include "runtime/tracer/gpu_array.h"

#include <algorithm>

#include "runtime/tracer/next_runtime.h"

namespace twinptx::runtime::tracer {
namespace {

std::uint64_t channel_bytes_of(CUarray_format format) {
  if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4) {
    return 1 + (format - CU_AD_FORMAT_UNORM_INT8X1) / 3 % 2;
  }
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      return 0;
  }
}

}  // namespace

GpuArray::GpuArray(void* handle, bool is_mipmapped) {
  if (!is_mipmapped) {
    add_level(static_cast<CUarray>(handle));
    return;
  }
  CUarray array = nullptr;
  for (unsigned level = 0;
       call_driver("cuMipmappedArrayGetLevel", &array, handle, level) == cudaSuccess; ++level) {
    add_level(array);
  }
}

void GpuArray::add_level(CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{.Format = CU_AD_FORMAT_FLOAT};
  require_success(call_driver("cuArray3DGetDescriptor_v2", &shape, array), "ask about an array");
  const bool has_memory =
      (shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) == 0;
  const CUDA_MEMCPY3D box{
      .srcMemoryType = CU_MEMORYTYPE_ARRAY,
      .dstMemoryType = CU_MEMORYTYPE_ARRAY,
      .WidthInBytes =
          has_memory ? shape.Width * shape.NumChannels * channel_bytes_of(shape.Format) : 0,
      .Height = std::max<std::size_t>(shape.Height, 1),
      .Depth = std::max<std::size_t>(shape.Depth, 1)};
  levels_.push_back({array, bytes_, box});
  bytes_ += box.WidthInBytes * box.Height * box.Depth;
}

void GpuArray::upload(const char* from) const {
  for (auto [array, offset, job] : levels_) {
    job.srcMemoryType = CU_MEMORYTYPE_HOST;
    job.srcHost = from + offset;
    job.srcPitch = job.WidthInBytes;
    job.srcHeight = job.Height;
    job.dstArray = array;
    call_driver("cuMemcpy3D_v2", &job);
  }
}

void GpuArray::download(char* to) const {
  for (auto [array, offset, job] : levels_) {
    job.srcArray = array;
    job.dstMemoryType = CU_MEMORYTYPE_HOST;
    job.dstHost = to + offset;
    job.dstPitch = job.WidthInBytes;
    job.dstHeight = job.Height;
    require_success(call_driver("cuMemcpy3D_v2", &job), "copy an array");
  }
}

}  // namespace twinptx::runtime::tracer
