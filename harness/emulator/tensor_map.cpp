#include "emulator/tensor_map.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace twinptx::emulator {
namespace {

// No field crosses a word.
struct MapBits {
  unsigned word = 0;
  unsigned first = 0;
  unsigned count = 32;

  [[nodiscard]] std::uint32_t mask() const { return ~std::uint32_t{0} >> (32 - count); }
  [[nodiscard]] std::uint32_t of(const TensorMapBits& bits) const {
    return bits[word] >> first & mask();
  }
  [[nodiscard]] std::int32_t signed_of(const TensorMapBits& bits) const {
    return static_cast<std::int32_t>(of(bits) << (32 - count)) >> (32 - count);
  }
  void set(TensorMapBits& bits, std::uint64_t value) const {
    bits[word] &= ~(mask() << first);
    bits[word] |= (static_cast<std::uint32_t>(value) & mask()) << first;
  }
};

constexpr MapBits im2col_bit{2, 0, 1};
constexpr MapBits rank_field{2, 4, 3};
constexpr MapBits type_field{2, 7, 4};
constexpr MapBits interleave_field{2, 11, 2};
constexpr MapBits swizzle_field{2, 13, 2};
constexpr MapBits fill_bit{2, 15, 1};
constexpr MapBits tf32_bit{2, 16, 1};
constexpr MapBits promotion_field{2, 17, 2};
constexpr MapBits pixels_field{15, 0, 10};
constexpr MapBits box_bytes_field{16};
constexpr MapBits swizzle_period_field{18};
constexpr unsigned stride_unit_bytes = 16;

MapBits stride_low_field(unsigned index) { return {3 + index}; }
MapBits stride_high_field(unsigned index) { return {7, 4 * index, 4}; }
MapBits size_field(unsigned dimension) { return {8 + dimension}; }
MapBits element_stride_field(unsigned dimension) { return {13, 3 * dimension, 3}; }
MapBits box_field(unsigned dimension) {
  return dimension == 0 ? MapBits{13, 24, 8} : MapBits{14, 8 * (dimension - 1), 8};
}

// The dimensions between the first and the last share 16 bits.
MapBits corner_field(unsigned rank, unsigned index, bool is_upper) {
  assert(rank >= 3);
  const unsigned count = 16 / (rank - 2);
  return {14, (is_upper ? 16 : 0) + index * count, count};
}

std::uint64_t box_bytes(const TensorMap& map) {
  std::uint64_t bytes = element_bytes(map.type);
  if (map.is_im2col) {
    return bytes * map.box[0] * map.pixels;
  }
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    bytes *= map.box[dimension] / map.element_strides[dimension];
  }
  return bytes;
}

bool is_from_one_to(std::uint64_t value, std::uint64_t most) { return value >= 1 && value <= most; }

bool has_valid_dimensions(const TensorMap& map) {
  const unsigned alignment = std::max(map.interleave_bytes, stride_unit_bytes);
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    const auto stride = dimension == 0 ? 0 : map.stride_bytes[dimension];
    if (stride % alignment != 0 || stride >> 40 != 0 ||
        !is_from_one_to(map.sizes[dimension], std::uint64_t{1} << 32) ||
        !is_from_one_to(map.box[dimension], 256) ||
        !is_from_one_to(map.element_strides[dimension], 8)) {
      return false;
    }
  }
  return map.address % alignment == 0;
}

bool has_valid_corners(const TensorMap& map) {
  for (unsigned index = 0; index + 2 < map.rank; ++index) {
    const std::int64_t reach = 1 << (corner_field(map.rank, index, false).count - 1);
    const std::int64_t lower = map.lower_corner[index];
    const std::int64_t upper = map.upper_corner[index];
    const auto end = static_cast<std::int32_t>(map.sizes[index + 1] + upper);
    if (std::min(lower, upper) < -reach || std::max(lower, upper) >= reach || end <= lower) {
      return false;
    }
  }
  return is_from_one_to(map.pixels, 1024);
}

// The limits of CUDA's manual, and those that the driver of CUDA 13.0 was seen to add.
bool is_valid(const TensorMap& map) {
  constexpr std::uint64_t most_box_bytes = 228 << 10;
  const unsigned least_rank = map.is_im2col || map.interleave_bytes != 0 ? 3 : 1;
  if (map.rank < least_rank || map.rank > most_tensor_dimensions || !has_valid_dimensions(map)) {
    return false;
  }
  const auto row_bytes = map.box[0] * element_bytes(map.type);
  const bool fits_swizzle =
      map.swizzle_bytes == 0 || map.interleave_bytes != 0 || row_bytes <= map.swizzle_bytes;
  return row_bytes % stride_unit_bytes == 0 && fits_swizzle &&
         (!map.fills_with_nan || map.type >= TensorType::f16) &&
         (!map.is_im2col || has_valid_corners(map)) && box_bytes(map) <= most_box_bytes;
}

}  // namespace

unsigned element_bytes(TensorType type) {
  constexpr unsigned bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
  return bytes[static_cast<std::size_t>(type)];
}

std::optional<TensorMapBits> encode_tensor_map(const TensorMap& map) {
  if (!is_valid(map)) {
    return std::nullopt;
  }
  TensorMapBits bits{};
  replace_field(bits, TensorMapField::address, 0, map.address);
  im2col_bit.set(bits, map.is_im2col);
  rank_field.set(bits, map.rank - 1);
  type_field.set(bits, static_cast<unsigned>(map.type));
  interleave_field.set(bits, map.interleave_bytes / 16);
  swizzle_field.set(bits, std::bit_width(map.swizzle_bytes / 32));
  fill_bit.set(bits, map.fills_with_nan);
  tf32_bit.set(bits, map.rounds_to_tf32);
  promotion_field.set(bits, map.l2_promotion);
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    replace_field(bits, TensorMapField::size, dimension, map.sizes[dimension]);
    replace_field(bits, TensorMapField::box, dimension, map.box[dimension]);
    replace_field(bits, TensorMapField::element_stride, dimension, map.element_strides[dimension]);
    if (dimension > 0) {
      replace_field(bits, TensorMapField::stride, dimension - 1, map.stride_bytes[dimension]);
    }
  }
  for (unsigned index = 0; map.is_im2col && index + 2 < map.rank; ++index) {
    corner_field(map.rank, index, false).set(bits, map.lower_corner[index]);
    corner_field(map.rank, index, true).set(bits, map.upper_corner[index]);
  }
  pixels_field.set(bits, map.pixels - 1);
  box_bytes_field.set(bits, box_bytes(map));
  swizzle_period_field.set(bits, std::max(8 * map.swizzle_bytes, stride_unit_bytes));
  return bits;
}

std::optional<TensorMap> decode_tensor_map(const TensorMapBits& bits) {
  const auto swizzle = swizzle_field.of(bits);
  TensorMap map{.address = bits[0] | std::uint64_t{bits[1]} << 32,
                .type = static_cast<TensorType>(type_field.of(bits)),
                .rounds_to_tf32 = tf32_bit.of(bits) != 0,
                .rank = rank_field.of(bits) + 1,
                .interleave_bytes = 16 * interleave_field.of(bits),
                .swizzle_bytes = swizzle == 0 ? 0 : 16U << swizzle,
                .l2_promotion = promotion_field.of(bits),
                .fills_with_nan = fill_bit.of(bits) != 0,
                .is_im2col = im2col_bit.of(bits) != 0,
                .pixels = pixels_field.of(bits) + 1};
  if (map.type > TensorType::bf16 || map.rank > most_tensor_dimensions ||
      map.interleave_bytes > 32 || (map.is_im2col && map.rank < 3)) {
    return std::nullopt;
  }
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    map.sizes[dimension] = std::uint64_t{size_field(dimension).of(bits)} + 1;
    map.element_strides[dimension] = element_stride_field(dimension).of(bits) + 1;
    if (dimension == 0 || !map.is_im2col) {
      map.box[dimension] = box_field(dimension).of(bits) + 1;
    }
    if (dimension > 0) {
      const std::uint64_t high = stride_high_field(dimension - 1).of(bits);
      map.stride_bytes[dimension] =
          (high << 32 | stride_low_field(dimension - 1).of(bits)) * stride_unit_bytes;
    }
  }
  for (unsigned index = 0; map.is_im2col && index + 2 < map.rank; ++index) {
    map.lower_corner[index] = corner_field(map.rank, index, false).signed_of(bits);
    map.upper_corner[index] = corner_field(map.rank, index, true).signed_of(bits);
  }
  return is_valid(map) ? std::optional(map) : std::nullopt;
}

void replace_field(TensorMapBits& bits, TensorMapField field, unsigned dimension,
                   std::uint64_t value) {
  assert(dimension < most_tensor_dimensions);
  switch (field) {
    case TensorMapField::address:
      MapBits{0}.set(bits, value);
      MapBits{1}.set(bits, value >> 32);
      break;
    case TensorMapField::rank:
      rank_field.set(bits, value);
      break;
    case TensorMapField::box:
      box_field(dimension).set(bits, value - 1);
      break;
    case TensorMapField::size:
      size_field(dimension).set(bits, value - 1);
      break;
    case TensorMapField::stride:
      assert(dimension + 1 < most_tensor_dimensions);
      stride_low_field(dimension).set(bits, value / stride_unit_bytes);
      stride_high_field(dimension).set(bits, value / stride_unit_bytes >> 32);
      break;
    case TensorMapField::element_stride:
      element_stride_field(dimension).set(bits, value - 1);
      break;
    case TensorMapField::type:
      // After those of TensorType come f32 and f32_ftz that round to tf32.
      tf32_bit.set(bits, value > 10);
      type_field.set(bits, value > 10 ? value - 4 : value);
      break;
    case TensorMapField::interleave:
      interleave_field.set(bits, value);
      break;
    case TensorMapField::swizzle:
      swizzle_field.set(bits, value);
      break;
    case TensorMapField::fill:
      fill_bit.set(bits, value);
      break;
  }
}

}  // namespace twinptx::emulator
