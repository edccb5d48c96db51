// Arrays, and the formats of their texels.

#include "runtime/cudart/arrays.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::runtime::cudart {
namespace {

constexpr int first_normalized_kind = cudaChannelFormatKindUnsignedNormalized8X1;
constexpr int last_known_kind = 31;

template <class Handle>
cudaError_t create_array(Handle* handle, const cudaChannelFormatDesc* description,
                         const cudaExtent& size, unsigned flags, std::optional<unsigned> levels) {
  return device_call([&](Device& /*device*/) {
    if (handle == nullptr || description == nullptr) {
      return cudaErrorInvalidValue;
    }
    *handle = nullptr;
    const auto format = format_of(*description);
    if (!format) {
      return cudaErrorInvalidChannelDescriptor;
    }
    const auto made =
        allocate_array({*format, {size.width, size.height, size.depth}, flags}, levels);
    *handle = handle_of<Handle>(made.value);
    return error_of(made.status);
  });
}

}  // namespace

TexelFormat normalized_format(int index) {
  return {index < 6 ? ChannelKind::unsigned_integer : ChannelKind::signed_integer,
          static_cast<std::uint8_t>(1 + index / 3 % 2), static_cast<std::uint8_t>(1 << index % 3),
          true};
}

void refuse_format(int number) {
  throw Error(
      "the emulator does not support block-compressed, planar or packed formats of texels, such as "
      "number {}",
      number)
      .hint("run this program on a GPU");
}

Result<ArrayId> allocate_array(const ArrayShape& shape, std::optional<unsigned> levels) {
  auto& arrays = the_device().arrays();
  const auto made = levels ? arrays.allocate_mipmapped(shape, *levels) : arrays.allocate(shape);
  if (const auto* const array = arrays.find_any(made.value)) {
    process().contexts.own(array->levels.front().start);
  }
  return made;
}

std::optional<TexelFormat> format_of(const cudaChannelFormatDesc& description) {
  const int kind = description.f;
  const int normalized = kind - first_normalized_kind;
  if (kind == cudaChannelFormatKindNV12 ||
      (normalized >= normalized_formats && kind <= last_known_kind)) {
    refuse_format(kind);
  }
  const std::array bits{description.x, description.y, description.z, description.w};
  const auto channels = std::ranges::count(bits, bits[0]);
  if (!is_in(bits[0], std::array{8, 16, 32}) || channels == 3) {
    return std::nullopt;
  }
  TexelFormat format{ChannelKind::floating, static_cast<std::uint8_t>(bits[0] / 8),
                     static_cast<std::uint8_t>(channels)};
  if (kind == cudaChannelFormatKindSigned || kind == cudaChannelFormatKindUnsigned) {
    format.kind = kind == cudaChannelFormatKindSigned ? ChannelKind::signed_integer
                                                      : ChannelKind::unsigned_integer;
  } else if (normalized >= 0 && normalized < normalized_formats) {
    format = normalized_format(normalized);
  } else if (format.channel_bytes == 1) {
    return std::nullopt;
  }
  const auto same = description_of(format);
  if (same.f != description.f || std::array{same.x, same.y, same.z, same.w} != bits) {
    return std::nullopt;
  }
  return format;
}

cudaChannelFormatDesc description_of(const TexelFormat& format) {
  constexpr std::array kinds{cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned,
                             cudaChannelFormatKindFloat};
  auto kind = kinds.at(static_cast<std::size_t>(format.kind));
  for (int index = 0; index < normalized_formats; ++index) {
    if (format == normalized_format(index)) {
      kind = static_cast<cudaChannelFormatKind>(first_normalized_kind + index);
    }
  }
  const auto bits_of = [&](unsigned channel) {
    return channel < format.channels ? 8 * format.channel_bytes : 0;
  };
  return {bits_of(0), bits_of(1), bits_of(2), bits_of(3), kind};
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                            cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                            std::size_t width, std::size_t height, unsigned flags) {
  return create_array(array, format, {width, height, 0}, flags, std::nullopt);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent size, unsigned flags) {
  return create_array(array, format, size, flags, std::nullopt);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array,
                                     const cudaChannelFormatDesc* format, cudaExtent size,
                                     unsigned levels, unsigned flags) {
  return create_array(array, format, size, flags, levels);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return device_call([&](Device& device) { return error_of(device.free_array(array_id(array))); });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return device_call([&](Device& device) { return error_of(device.free_array(array_id(array))); });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* result, cudaMipmappedArray_const_t handle,
                                       unsigned level) {
  return device_call([&](Device& device) {
    const auto* const array = device.arrays().find_mipmapped(array_id(handle));
    if (array == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (level >= array->level_arrays.size()) {
      return cudaErrorInvalidValue;
    }
    return store(result, handle_of<cudaArray_t>(array->level_arrays[level]));
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* size, unsigned* flags,
                             cudaArray_t handle) {
  return device_call([&](Device& device) {
    const auto* const array = device.arrays().find(array_id(handle));
    if (array == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    const auto& shape = array->shape;
    store(format, description_of(shape.format));
    store(size, cudaExtent{shape.size[0], shape.size[1], shape.size[2]});
    store(flags, shape.flags);
    return cudaSuccess;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t handle) {
  return device_call([&](Device& device) {
    const auto* const array = device.arrays().find(array_id(handle));
    if (array == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    return store(format, description_of(array->shape.format));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
