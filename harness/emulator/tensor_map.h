// A tensor map: the 128 bytes that tell a tensor copy how its data lies in global memory.
//
// CUDA calls them opaque, but ptxas turns tensormap.replace into plain stores. So they have the
// bits that an H200's driver gives them. In words of 32 bits, with each size less one:
//
//   0, 1     the address
//   2        from bit 0: im2col; 4 the rank; 7 the type; 11 the interleave; 13 the swizzle;
//            15 NaNs as fill; 16 rounding to tf32; 17 the L2 promotion
//   3 to 7   the strides, in units of 16 bytes: the lower words, and then four more bits of each
//   8 to 12  the sizes
//   13       the element strides, 3 bits each; from bit 24, the first size of the box
//   14       the other sizes of the box; for im2col the lower corner, and from bit 16 the upper
//   15       for im2col, the pixels
//   16, 18   the bytes of the box, and those after which the swizzle repeats
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace twinptx::emulator {

// In the order of tensormap.replace (PTX ISA 9.7.9.26), which is not that of the driver.
enum class TensorType : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16 };

inline constexpr unsigned most_tensor_dimensions = 5;

// The first dimension is the one whose elements follow each other.
struct TensorMap {
  template <class T>
  using ByDimension = std::array<T, most_tensor_dimensions>;

  std::uint64_t address = 0;
  TensorType type = TensorType::u8;
  bool rounds_to_tf32 = false;  // on a load
  unsigned rank = 1;
  ByDimension<std::uint64_t> sizes{1, 1, 1, 1, 1};
  ByDimension<std::uint64_t> stride_bytes{};  // the first is not used
  ByDimension<std::uint32_t> box{1, 1, 1, 1, 1};
  ByDimension<std::uint32_t> element_strides{1, 1, 1, 1, 1};
  unsigned interleave_bytes = 0;  // or 16 or 32
  unsigned swizzle_bytes = 0;     // or 32, 64 or 128
  unsigned l2_promotion = 0;
  bool fills_with_nan = false;

  // With im2col, the first size of the box is its channels, and it has no others.
  bool is_im2col = false;
  std::uint32_t pixels = 1;
  std::array<std::int32_t, 3> lower_corner{};
  std::array<std::int32_t, 3> upper_corner{};
};

using TensorMapBits = std::array<std::uint32_t, 32>;

unsigned element_bytes(TensorType type);

// Nothing for a map that the driver refuses.
std::optional<TensorMapBits> encode_tensor_map(const TensorMap& map);
// Nothing for bits that are plainly none.
std::optional<TensorMap> decode_tensor_map(const TensorMapBits& bits);

// The parts that tensormap.replace changes.
enum class TensorMapField : std::uint8_t {
  address,
  rank,  // less one
  box,
  size,
  stride,  // dimension 0 names that of the second
  element_stride,
  type,
  interleave,  // this and the next two take the numbers of the driver's enums
  swizzle,
  fill,
};
// `dimension` is below the most that the field has.
void replace_field(TensorMapBits& bits, TensorMapField field, unsigned dimension,
                   std::uint64_t value);

}  // namespace twinptx::emulator
