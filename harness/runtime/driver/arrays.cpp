// Arrays, and the copies that only they have.

#include "runtime/driver/arrays.h"

#include "support/error.h"
#include "support/text.h"

namespace twinptx::runtime::driver {
namespace {

constexpr std::pair<CUarray_format, TexelFormat> plain_formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, {ChannelKind::unsigned_integer, 1}},
    {CU_AD_FORMAT_UNSIGNED_INT16, {ChannelKind::unsigned_integer, 2}},
    {CU_AD_FORMAT_UNSIGNED_INT32, {ChannelKind::unsigned_integer, 4}},
    {CU_AD_FORMAT_SIGNED_INT8, {ChannelKind::signed_integer, 1}},
    {CU_AD_FORMAT_SIGNED_INT16, {ChannelKind::signed_integer, 2}},
    {CU_AD_FORMAT_SIGNED_INT32, {ChannelKind::signed_integer, 4}},
    {CU_AD_FORMAT_HALF, {ChannelKind::floating, 2}},
    {CU_AD_FORMAT_FLOAT, {ChannelKind::floating, 4}}};

template <class Handle>
CUresult create_array(Handle* handle, const CUDA_ARRAY3D_DESCRIPTOR* given,
                      std::optional<unsigned> levels) {
  return context_call([&] {
    const auto format =
        given == nullptr ? std::nullopt : format_of(given->Format, given->NumChannels);
    if (handle == nullptr || !format) {
      return cudaErrorInvalidValue;
    }
    const auto made = cudart::allocate_array(
        {*format, {given->Width, given->Height, given->Depth}, given->Flags}, levels);
    return store(handle, Result<Handle>{made.status, cudart::handle_of<Handle>(made.value)});
  });
}

CUresult destroy_array(const void* handle) {
  return handle_call([&] {
    return handle == nullptr ? cudaErrorInvalidResourceHandle
                             : error_of(cudart::the_device().free_array(array_id(handle)));
  });
}

// One of a single row. A side is an array with its offset, or else memory.
struct LineSide {
  CUmemorytype type = CU_MEMORYTYPE_ARRAY;
  CUarray array = nullptr;
  std::uint64_t place = 0;
};

LineSide in_array(CUarray array, std::size_t offset) {
  return {CU_MEMORYTYPE_ARRAY, array, offset};
}
LineSide on_host(const void* pointer) { return {CU_MEMORYTYPE_HOST, nullptr, address_of(pointer)}; }
LineSide on_device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, nullptr, address}; }

CUresult copy_line(const LineSide& to, const LineSide& from, std::size_t bytes,
                   std::optional<CUstream> stream = std::nullopt) {
  const CUDA_MEMCPY2D job{.srcXInBytes = from.type == CU_MEMORYTYPE_ARRAY ? from.place : 0,
                          .srcMemoryType = from.type,
                          .srcHost = pointer_to(from.place),
                          .srcDevice = from.place,
                          .srcArray = from.array,
                          .dstXInBytes = to.type == CU_MEMORYTYPE_ARRAY ? to.place : 0,
                          .dstMemoryType = to.type,
                          .dstHost = pointer_to(to.place),
                          .dstDevice = to.place,
                          .dstArray = to.array,
                          .WidthInBytes = bytes,
                          .Height = 1};
  return stream ? cuMemcpy2DAsync_v2(&job, *stream) : cuMemcpy2D_v2(&job);
}

}  // namespace

std::optional<TexelFormat> format_of(CUarray_format format, unsigned channels) {
  if (const int index = format - CU_AD_FORMAT_UNORM_INT8X1;
      index >= 0 && index < cudart::normalized_formats) {
    const auto normalized = cudart::normalized_format(index);
    return normalized.channels == channels ? std::optional(normalized) : std::nullopt;
  }
  if (format > CU_AD_FORMAT_FLOAT && format < CU_AD_FORMAT_UNORM_INT8X1) {
    cudart::refuse_format(format);
  }
  const auto* const row =
      std::ranges::find(plain_formats, format, [](const auto& each) { return each.first; });
  if (row == std::end(plain_formats) || !is_in(channels, std::array{1U, 2U, 4U})) {
    return std::nullopt;
  }
  return TexelFormat{row->second.kind, row->second.channel_bytes,
                     static_cast<std::uint8_t>(channels)};
}

CUarray_format array_format_of(const TexelFormat& format) {
  for (int index = 0; index < cudart::normalized_formats; ++index) {
    if (format == cudart::normalized_format(index)) {
      return static_cast<CUarray_format>(CU_AD_FORMAT_UNORM_INT8X1 + index);
    }
  }
  const TexelFormat channel{format.kind, format.channel_bytes};
  return std::ranges::find(plain_formats, channel, [](const auto& each) { return each.second; })
      ->first;
}

extern "C" {

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return create_array(array, shape, std::nullopt);
}

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) {
    return cuArray3DCreate_v2(array, nullptr);
  }
  const CUDA_ARRAY3D_DESCRIPTOR same{shape->Width, shape->Height, 0, shape->Format,
                                     shape->NumChannels};
  return cuArray3DCreate_v2(array, &same);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                unsigned levels) {
  return create_array(array, shape, levels);
}

CUresult cuArrayDestroy(CUarray array) { return destroy_array(array); }
CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) { return destroy_array(array); }

CUresult cuMipmappedArrayGetLevel(CUarray* result, CUmipmappedArray array, unsigned level) {
  return handle_call([&] {
    return cudaGetMipmappedArrayLevel(reinterpret_cast<cudaArray_t*>(result),
                                      reinterpret_cast<cudaMipmappedArray_t>(array), level);
  });
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* result, CUarray handle) {
  return handle_call([&] {
    const auto* const array = cudart::the_device().arrays().find(array_id(handle));
    if (array == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    const auto& [format, size, flags] = array->shape;
    return store(result, CUDA_ARRAY3D_DESCRIPTOR{size[0], size[1], size[2], array_format_of(format),
                                                 format.channels, flags});
  });
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* result, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR shape{.Format = CU_AD_FORMAT_FLOAT};
  if (const auto status = cuArray3DGetDescriptor_v2(&shape, array); status != CUDA_SUCCESS) {
    return status;
  }
  if (result == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *result = {shape.Width, shape.Height, shape.Format, shape.NumChannels};
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoA_v2(CUarray to, std::size_t offset, const void* from, std::size_t bytes) {
  return copy_line(in_array(to, offset), on_host(from), bytes);
}

CUresult cuMemcpyHtoAAsync_v2(CUarray to, std::size_t offset, const void* from, std::size_t bytes,
                              CUstream stream) {
  return copy_line(in_array(to, offset), on_host(from), bytes, stream);
}

CUresult cuMemcpyAtoH_v2(void* to, CUarray from, std::size_t offset, std::size_t bytes) {
  return copy_line(on_host(to), in_array(from, offset), bytes);
}

CUresult cuMemcpyAtoHAsync_v2(void* to, CUarray from, std::size_t offset, std::size_t bytes,
                              CUstream stream) {
  return copy_line(on_host(to), in_array(from, offset), bytes, stream);
}

CUresult cuMemcpyDtoA_v2(CUarray to, std::size_t offset, CUdeviceptr from, std::size_t bytes) {
  return copy_line(in_array(to, offset), on_device(from), bytes);
}

CUresult cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, std::size_t offset, std::size_t bytes) {
  return copy_line(on_device(to), in_array(from, offset), bytes);
}

CUresult cuMemcpyAtoA_v2(CUarray to, std::size_t to_offset, CUarray from, std::size_t from_offset,
                         std::size_t bytes) {
  return copy_line(in_array(to, to_offset), in_array(from, from_offset), bytes);
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
