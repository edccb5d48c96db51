// How the special function unit interpolates, after Oberman and Siu, "A High-Performance
// Area-Efficient Multifunction Interpolator" (2005). The widths here are those of an H200.
//
// A function's range of arguments is cut into segments, each with a quadratic. A position is the
// number of a segment, followed by 17 bits of offset within it. Values have 40 bits of fraction.
#pragma once

#include <algorithm>
#include <cassert>

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::special {

inline constexpr unsigned offset_bits = 17;
inline constexpr int value_fraction_bits = 40;
// A constant has 26 bits of fraction. The table's bias fills the rest.
inline constexpr unsigned bias_bits = 14;

struct Quadratic {
  S32 constant = 0;
  S32 linear = 0;
  S32 square = 0;
};

template <std::size_t size>
struct Quadratics {
  S32 bias = 0;
  Quadratic segments[size];
};

// The partial products of two 7-bit numbers a and b, less the 6 lowest columns, one in each byte.
struct PartialProducts {
  U64 shifted[128] = {};   // byte i is a >> (6 - i)
  U64 selected[128] = {};  // byte i is all ones if b has bit i
};

inline constexpr auto partial_products = [] {
  PartialProducts rows;
  for (U64 factor = 0; factor < 128; ++factor) {
    for (unsigned bit = 0; bit < 7; ++bit) {
      rows.shifted[factor] |= factor >> (6 - bit) << 8 * bit;
      rows.selected[factor] |= (factor >> bit & 1) * 0xff << 8 * bit;
    }
  }
  return rows;
}();

// About offset^2 / 2^19. The squarer adds up only those products of two bits that weigh 2^19 or
// more, where bits i and j together weigh 2^(i + j + 1). That leaves the square of bits 9 to 16,
// and a part of the product of bits 10 to 16 with bits 2 to 8.
constexpr U32 truncated_square(U32 offset) {
  const U32 high = offset >> 9;
  const U64 rows =
      partial_products.shifted[offset >> 10] & partial_products.selected[offset >> 2 & 127];
  const auto sum_of_rows = static_cast<U32>(rows * 0x0101010101010101 >> 56);
  return (high * high >> 1) + sum_of_rows;
}

constexpr S64 variable_terms(const Quadratic& quadratic, U32 offset) {
  return S64{quadratic.linear} * offset + S64{quadratic.square} * truncated_square(offset);
}

template <std::size_t size>
[[gnu::always_inline]] inline S64 interpolate(const Quadratics<size>& table, U32 position) {
  assert(position >> offset_bits < size);
  const auto& quadratic = table.segments[position >> offset_bits];
  const U32 offset = position & low_bits(offset_bits);
  return (S64{quadratic.constant} << bias_bits) + table.bias + variable_terms(quadratic, offset);
}

// These take the bits of an f32, and ignore its sign.

// In 64 segments, from 1 to 2.
constexpr U32 fraction_position(U32 a) { return a & 0x7fffff; }

// In 128 segments, from 1 to 2.
constexpr U32 reciprocal_position(U32 a) { return fraction_position(a) << 1; }

// In 64 segments from 1 to 2, and 64 more from 2 to 4.
constexpr U32 root_position(U32 a) { return (a & 0xffffff) ^ 0x800000; }

// tanh has a table from 2^-8 up to 8.
inline constexpr U32 tanh_table_start = 0x3b800000;
inline constexpr U32 tanh_table_end = 0x41000000;

struct TanhBinade {
  U8 first_segment;
  U8 dropped_bits;  // of the fraction: 6 for one segment, 5 for two, and so on
};

inline constexpr TanhBinade tanh_binades[] = {{0, 6},  {1, 6},  {2, 6},  {3, 5},  {5, 5}, {7, 4},
                                              {11, 4}, {15, 4}, {19, 3}, {27, 2}, {43, 3}};

constexpr U32 tanh_position(U32 a) {
  const U32 index = ((a & 0x7fffffff) - tanh_table_start) >> 23;
  assert(index < std::size(tanh_binades));
  const auto [first_segment, dropped_bits] = tanh_binades[index];
  return (U32{first_segment} << offset_bits) + (fraction_position(a) >> dropped_bits);
}

// The low 32 bits of |a| * 2^fraction_bits, rounded toward zero.
constexpr U32 fixed_point(U32 a, int fraction_bits) {
  const U64 significand = U64{fraction_position(a) | 0x800000} << 32;
  const int shift = 32 + 150 - fraction_bits - static_cast<int>(a >> 23 & 0xff);
  return static_cast<U32>(significand >> std::clamp(shift, 0, 63));
}

// Two bits for the quadrant, and then a position in 64 segments.
constexpr U32 phase_of(U32 turns) { return fixed_point(turns, 25) & 0x1ffffff; }

}  // namespace twinptx::emulator::semantics::special
