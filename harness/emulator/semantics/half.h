// f16 and bf16 arithmetic, alone or in pairs (PTX ISA 9.7.4).
#pragma once

#include <algorithm>

#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics {

// These four have no branches, so that loops over them vectorise.

// Scaling by 2^112 moves the exponent's bias, and is right for subnormals too.
inline float widen_f16(U16 a) {
  const U32 magnitude = (a & 0x7fffU) << 13;
  const U32 finite = bits_of(std::bit_cast<float>(magnitude) * 0x1p112F);
  const U32 infinite = magnitude >= 0x0f800000 ? magnitude | 0x7f800000 : 0;
  return canonical(std::bit_cast<float>(finite | infinite | (a & 0x8000U) << 16));
}

inline U32 widen_bf16(U16 a) { return U32{a} << 16; }

// Adding 0.5 leaves a subnormal result, rounded, in the low bits.
inline U32 narrow_to_f16(U32 a) {
  const U32 size = a & 0x7fffffff;
  const U32 subnormal = bits_of(std::bit_cast<float>(size) + 0.5F) - bits_of(0.5F);
  const U32 normal = std::min((size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00U);
  const U32 is_subnormal = 0 - U32{size < 113 << 23};
  const U32 number = (subnormal & is_subnormal) | (normal & ~is_subnormal) | (a >> 16 & 0x8000);
  const U32 is_nan = 0 - U32{size > 0x7f800000};
  return (number & ~is_nan) | (0x7fff & is_nan);
}

inline U32 narrow_to_bf16(U32 a) {
  const bool is_nan = (a & 0x7fffffff) > 0x7f800000;
  const U32 rounded = (a + 0x7fff + (a >> 16 & 1)) >> 16;
  return is_nan ? 0x7fff : rounded;
}

struct HalfForm {
  enum class Kind : U8 { add, sub, mul, fma, neg, abs, min, max, tanh, ex2 };
  Kind kind = Kind::add;
  Format format;
  bool pair : 1 = false;
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool keep_nan : 1 = false;
  bool xorsign : 1 = false;
  bool skips_fill : 1 = false;  // gives 0 if a factor is the NaN with which tensor copies fill
};

// Operands that the kind does not have are ignored.
U32 half_arithmetic(U32 a, U32 b, U32 c, const HalfForm& form);

// Bit 0 of `signs` negates the product, and bit 1 negates c.
inline U32 half_fma_negating(U32 a, U32 b, U32 c, U32 signs, const HalfForm& form) {
  constexpr U32 both_signs = 0x80008000;
  return half_arithmetic(a ^ (signs & 1) * both_signs, b, c ^ (signs >> 1) * both_signs, form);
}

// The same as half_arithmetic for an fma with no modifier, without branches. The product is exact
// in Wide, and the sum is rounded to an odd f32.
template <class Wide>
[[gnu::always_inline]] inline U32 plain_fma(float a, float b, float c) {
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  const Wide from_c = sum - product;
  const auto rounded = static_cast<float>(sum);
  const Wide rest = (sum - rounded) + ((product - (sum - from_c)) + (c - from_c));
  const Wide direction = rest * sum;
  return (bits_of(rounded) - U32{direction < 0}) | U32{std::abs(direction) > 0};
}

struct PlainHalfForm {
  U16 product_sign = 0;
  U16 addend_sign = 0;
  U32 kept = 0;  // the bits of the result: one half, or both
};

template <bool is_bf16>
U32 plain_halves(U32 a, U32 b, U32 c, const PlainHalfForm& form) {
  const auto element = [&](unsigned shift) {
    const auto read = [&](U32 pair, U32 sign) {
      const auto bits = static_cast<U16>(pair >> shift ^ sign);
      if constexpr (is_bf16) {
        return std::bit_cast<float>(widen_bf16(bits));
      } else {
        return widen_f16(bits);
      }
    };
    const U32 sum = plain_fma<std::conditional_t<is_bf16, double, float>>(
        read(a, form.product_sign), read(b, 0), read(c, form.addend_sign));
    if constexpr (is_bf16) {
      return narrow_to_bf16(sum) << shift;
    } else {
      return narrow_to_f16(sum) << shift;
    }
  };
  return (element(0) | element(16)) & form.kept;
}

}  // namespace twinptx::emulator::semantics
