// Binary floating-point formats of any size, in software. A double holds each of their values.
#pragma once

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {

enum class Rounding : U8 { nearest_even, toward_zero, down, up, nearest_away };

struct Format {
  U8 exponent_bits = 0;
  U8 fraction_bits = 0;

  bool operator==(const Format&) const = default;

  constexpr U64 sign() const { return U64{1} << (exponent_bits + fraction_bits); }
  constexpr U64 sign_if(bool negative) const { return U64{negative} * sign(); }
  // What a GPU's arithmetic produces, except in f64.
  constexpr U64 nan() const { return sign() - 1; }
  // e4m3 has no infinity, and only the largest pattern is a NaN.
  constexpr bool has_infinity() const { return exponent_bits != 4; }
  constexpr U64 largest() const {
    if (!has_infinity()) {
      return nan() - 1;
    }
    return (low_bits(exponent_bits) << fraction_bits) - 1;
  }
  // Of the smallest normal number.
  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  // A subnormal becomes a zero of its sign. Bits above the format are dropped.
  constexpr U64 flush(U64 bits) const {
    if ((bits & nan()) >> fraction_bits == 0) {
      return bits & sign();
    }
    return bits & (sign() | nan());
  }
};

inline constexpr Format e4m3_format{4, 3};
inline constexpr Format e5m2_format{5, 2};
inline constexpr Format f16_format{5, 10};
inline constexpr Format bf16_format{8, 7};
inline constexpr Format tf32_format{8, 10};
inline constexpr Format f32_format{8, 23};
inline constexpr Format f64_format{11, 52};

// A register holds a tf32 as an f32, with this many bits below it.
inline constexpr unsigned tf32_padding_bits = 13;

// Ignores the bits above the format. A NaN keeps its sign and payload.
double decode(Format format, U64 bits);
// With `ftz`, a subnormal counts as a zero of its sign.
inline double decode_operand(Format format, U64 bits, bool ftz) {
  if (ftz) {
    bits = format.flush(bits);
  }
  return decode(format, bits);
}
// Any NaN becomes format.nan().
U64 encode(Format format, double value, Rounding rounding = Rounding::nearest_even);
// For `.ftz`: zero if the value, rounded to the format's full precision, is below the normal range.
U64 encode_flushing(Format format, double value, Rounding rounding = Rounding::nearest_even);
// Rounds significand * 2^exponent.
U64 encode_exact(Format format, bool negative, U64 significand, int exponent, Rounding rounding);

}  // namespace twinptx::emulator::semantics
