#include "emulator/semantics/tensor_rows.h"

#include <cassert>
#include <cmath>

#include "emulator/semantics/tensor_core.h"

namespace twinptx::emulator::semantics::matrix {
namespace {

// While the largest exponent is no further from 0, all that counts is a normal float.
constexpr int usual_exponent_reach = 100;

[[gnu::always_inline]] inline F32x8 as_floats(const U32x8& bits) {
  return reinterpret_cast<F32x8>(bits);
}

[[gnu::always_inline]] inline S32x8 larger_of(const S32x8& a, const S32x8& b) {
  return a > b ? a : b;
}

[[gnu::always_inline]] inline F32x8 powers_of_two(const S32x8& exponents) {
  return reinterpret_cast<F32x8>((exponents + 127) << 23);
}

[[gnu::always_inline]] inline EightFactors widen_floats(Format format, const U32x8& bits) {
  constexpr Word infinity = 0x7f800000;
  const int bias = 1 - format.least_exponent();
  const U32x8 magnitude = bits & static_cast<Word>(format.nan());
  const U32x8 sign = (bits & static_cast<Word>(format.sign()))
                     << (31 - format.exponent_bits - format.fraction_bits);
  const U32x8 shifted = magnitude << (23 - format.fraction_bits);
  const auto is_finite = magnitude <= static_cast<Word>(format.largest());
  const F32x8 finite = as_floats(shifted) * powers_of_two(S32x8{} + (127 - bias));
  const auto field = reinterpret_cast<S32x8>(magnitude >> format.fraction_bits);
  S32x8 exponents = larger_of(field, S32x8{} + 1) - bias;
  exponents = magnitude == 0 ? exponent_of_zero : exponents;
  return {as_floats((is_finite ? reinterpret_cast<U32x8>(finite) : shifted | infinity) | sign),
          is_finite ? exponents : exponent_beyond_finite};
}

Factor factor_in(const EightFactors& factors, std::size_t lane) {
  const float value = factors.values[lane];
  const int exponent = factors.exponents[lane];
  return {std::isfinite(value) ? std::ldexp(value, -exponent) : value, exponent};
}

// For an infinity, a NaN, the ends of f32's range, and the largest sums.
[[gnu::noinline]] Word unusual_sum(const RowProduct& product, const EightFactors* b,
                                   std::size_t lane, Word c) {
  std::array<Factor, longest_dot_product> left;
  std::array<Factor, longest_dot_product> right;
  const auto count = product.a.size() * vector_lanes;
  for (std::size_t at = 0; at < count; ++at) {
    left[at] = factor_in(product.a[at / vector_lanes], at % vector_lanes);
    right[at] = factor_in(b[product.places[at]], lane);
  }
  const auto format = product.sum.format;
  return static_cast<Word>(fused_dot_product(std::span(left).first(count),
                                             std::span(right).first(count), factor_of(format, c),
                                             format, adder_for(product.factor.bits)));
}

// Of each sum times its unit, which is a power of two. That must be zero or normal as an f32.
[[gnu::always_inline]] inline U32x8 rounded_sums(const S32x8& sums, const F32x8& units,
                                                 Format format, Adder adder) {
  const F32x8 nearest = __builtin_convertvector(sums, F32x8);
  const S32x8 excess = __builtin_convertvector(nearest, S32x8) - sums;
  const U32x8 is_inexact = where(excess != 0);
  const U32x8 cut =
      reinterpret_cast<U32x8>(nearest * units) + (is_inexact & where((excess ^ sums) >= 0));
  if (format == f32_format) {
    return cut &
           ~static_cast<Word>(low_bits(f32_format.fraction_bits - adder.result_fraction_bits));
  }
  // Rounding to an odd f32 first changes nothing. The rest is narrow_to_f16.
  const U32x8 single = cut | (is_inexact & 1);
  const U32x8 size = single & 0x7fffffff;
  const U32x8 subnormal = reinterpret_cast<U32x8>(as_floats(size) + 0.5F) - 0x3f000000;
  U32x8 half = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  half = half < 0x7c00 ? half : 0x7c00;
  half = size < 113 << 23 ? subnormal : half;
  return half == 0 ? half : half | (single >> 16 & 0x8000);
}

// Calls visit(a, lane, row of B) for each element of A.
template <class Visit>
[[gnu::always_inline]] inline void for_each_term(const RowProduct& product, const EightFactors* b,
                                                 const Visit& visit) {
  const auto* places = product.places;
  for (const auto& a : product.a) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < vector_lanes; ++lane) {
      visit(a, lane, b[places[lane]]);
    }
    places += vector_lanes;
  }
}

[[gnu::always_inline]] inline U32x8 float_sums(const RowProduct& product, const EightFactors* b,
                                               const U32x8& c_bits, Format format) {
  const auto adder = adder_for(product.factor.bits);
  const auto c = widen_floats(format, c_bits);
  S32x8 highest = c.exponents;
  for_each_term(product, b, [&](const EightFactors& a, unsigned lane, const EightFactors& row) {
    highest = larger_of(highest, row.exponents + a.exponents[lane]);
  });
  auto is_unusual = (highest > usual_exponent_reach) |
                    ((highest < -usual_exponent_reach) & (highest > exponent_of_zero / 2));
  const int least = std::max(least_alignment(format), -usual_exponent_reach);
  highest = is_unusual ? 0 : larger_of(highest, S32x8{} + least);
  const F32x8 scale = powers_of_two(adder.kept_bits - highest);
  U32x8 sums{};  // those of unusual lanes may wrap
  for_each_term(product, b, [&](const EightFactors& a, unsigned lane, const EightFactors& row) {
    sums += reinterpret_cast<U32x8>(
        __builtin_convertvector(row.values * a.values[lane] * scale, S32x8));
  });
  // The products fit 32 bits, but perhaps not with c.
  constexpr Word largest_sum = 15U << 27;
  is_unusual |= sums + largest_sum > 2 * largest_sum;
  sums += reinterpret_cast<U32x8>(__builtin_convertvector(c.values * scale, S32x8));
  U32x8 result = rounded_sums(reinterpret_cast<S32x8>(sums & ~where(is_unusual)),
                              powers_of_two(highest - adder.kept_bits), format, adder);
  for (Mask lanes = or_of_lanes(where(is_unusual) & vector_bits); lanes != 0; lanes &= lanes - 1) {
    const auto lane = first_lane(lanes);
    result[lane] = unusual_sum(product, b, lane, c_bits[lane]);
  }
  return result;
}

// Floats hold the products of bytes exactly.
[[gnu::always_inline]] inline U32x8 integer_sums(const RowProduct& product, const EightFactors* b,
                                                 const U32x8& c) {
  S32x8 exact{};
  for_each_term(product, b, [&](const EightFactors& a, unsigned lane, const EightFactors& row) {
    exact += __builtin_convertvector(row.values * a.values[lane], S32x8);
  });
  const auto products = reinterpret_cast<U32x8>(exact);
  const U32x8 sums = c + products;
  if (!product.satfinite) {
    return sums;
  }
  const auto overflows = ((sums ^ c) & (sums ^ products)) >> 31 != 0;
  return overflows ? 0x7fffffff + (c >> 31) : sums;
}

}  // namespace

TWINPTX_VECTOR_CODE void widen_factors(ElementType type, bool negates, std::span<const Word> bits,
                                       std::span<EightFactors> factors) {
  assert(bits.size() == factors.size() * vector_lanes);
  const unsigned padding = type.format == tf32_format ? tf32_padding_bits : 0;
  const Word sign_bit = type.is_signed ? Word{1} << (type.bits - 1) : 0;
  const float sign = negates ? -1.0F : 1.0F;
  for (std::size_t at = 0; at < factors.size(); ++at) {
    const U32x8 eight = load_u32x8(&bits[at * vector_lanes]);
    if (type.is_float) {
      factors[at] = widen_floats(type.format, eight >> padding);
      factors[at].values *= sign;
    } else {
      const auto numbers = reinterpret_cast<S32x8>((eight ^ sign_bit) - sign_bit);
      factors[at].values = __builtin_convertvector(numbers, F32x8);
    }
  }
}

TWINPTX_VECTOR_CODE void add_row_product(const RowProduct& product, std::span<Word> sums) {
  assert(sums.size() / vector_lanes * product.b_rows == product.b.size());
  const auto* b = product.b.data();
  for (std::size_t at = 0; at < sums.size(); at += vector_lanes, b += product.b_rows) {
    const U32x8 c = load_u32x8(&sums[at]);
    if (product.sum.format == f32_format) {
      store_u32x8(&sums[at], float_sums(product, b, c, f32_format));
    } else if (product.sum.format == f16_format) {
      store_u32x8(&sums[at], float_sums(product, b, c, f16_format));
    } else {
      store_u32x8(&sums[at], integer_sums(product, b, c));
    }
  }
}

}  // namespace twinptx::emulator::semantics::matrix
