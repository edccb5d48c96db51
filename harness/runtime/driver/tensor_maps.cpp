// The calls that encode a tensor map.

#include <cstring>

#include "emulator/tensor_map.h"
#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {
namespace {

using emulator::TensorMap;
using emulator::TensorType;

// What both kinds of map are given.
struct TensorArguments {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* element_strides;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

// The types and the swizzles that came with sm_100 are invalid on an H200 too.
std::optional<TensorMap> map_of(const TensorArguments& given) {
  using enum TensorType;
  // In the order of CUtensorMapDataType.
  constexpr TensorType types[] = {u8,  u16, u32,  s32,     u64, s64,    f16,
                                  f32, f64, bf16, f32_ftz, f32, f32_ftz};
  const auto exceeds = [](auto value, std::size_t most) {
    return static_cast<std::size_t>(value) > most;
  };
  if (exceeds(given.type, std::size(types) - 1) ||
      exceeds(given.rank - 1, emulator::most_tensor_dimensions - 1) ||
      exceeds(given.interleave, 2) || exceeds(given.swizzle, 3) || exceeds(given.promotion, 3) ||
      exceeds(given.fill, 1) || given.sizes == nullptr || given.element_strides == nullptr ||
      (given.strides == nullptr && given.rank > 1)) {
    return std::nullopt;
  }
  TensorMap map{.address = reinterpret_cast<std::uintptr_t>(given.address),
                .type = types[given.type],
                .rounds_to_tf32 = given.type >= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32,
                .rank = given.rank,
                .interleave_bytes = 16U * given.interleave,
                .swizzle_bytes = given.swizzle == 0 ? 0 : 16U << given.swizzle,
                .l2_promotion = given.promotion,
                .fills_with_nan = given.fill != 0};
  std::copy_n(given.sizes, given.rank, map.sizes.begin());
  std::copy_n(given.strides, given.rank - 1, map.stride_bytes.begin() + 1);
  std::copy_n(given.element_strides, given.rank, map.element_strides.begin());
  return map;
}

cudaError_t encode_into(CUtensorMap* result, const std::optional<TensorMap>& map) {
  if (!cudart::the_device().properties().has_clusters()) {
    return cudaErrorNotSupported;
  }
  const auto bits = map ? encode_tensor_map(*map) : std::nullopt;
  if (result == nullptr || !bits) {
    return cudaErrorInvalidValue;
  }
  std::memcpy(result, bits->data(), sizeof *bits);
  return cudaSuccess;
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* element_strides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return handle_call([&] {
    auto map = map_of({type, rank, address, sizes, strides, element_strides, interleave, swizzle,
                       promotion, fill});
    if (!map || box == nullptr) {
      return cudaErrorInvalidValue;
    }
    std::copy_n(box, rank, map->box.begin());
    return encode_into(result, map);
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                 void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                 const int* lower_corner, const int* upper_corner,
                                 cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t* element_strides,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return handle_call([&] {
    auto map = map_of({type, rank, address, sizes, strides, element_strides, interleave, swizzle,
                       promotion, fill});
    if (!map || rank < 3 || lower_corner == nullptr || upper_corner == nullptr) {
      return cudaErrorInvalidValue;
    }
    map->is_im2col = true;
    map->box[0] = channels;
    map->pixels = pixels;
    std::copy_n(lower_corner, rank - 2, map->lower_corner.begin());
    std::copy_n(upper_corner, rank - 2, map->upper_corner.begin());
    return encode_into(result, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* result, void* address) {
  return handle_call([&] {
    if (result == nullptr) {
      return cudaErrorInvalidValue;
    }
    emulator::TensorMapBits bits;
    std::memcpy(bits.data(), result, sizeof bits);
    auto map = emulator::decode_tensor_map(bits);
    if (map) {
      map->address = reinterpret_cast<std::uintptr_t>(address);
    }
    return encode_into(result, map);
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
