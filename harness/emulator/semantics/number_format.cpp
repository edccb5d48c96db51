#include "emulator/semantics/number_format.h"

#include <algorithm>
#include <cmath>

namespace twinptx::emulator::semantics {
namespace {

bool rounds_outward(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

bool rounds_to_nearest(Rounding rounding) {
  return rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
}

// significand / 2^shift, rounded.
U64 shift_and_round(U64 significand, int shift, bool negative, Rounding rounding) {
  if (shift <= 0) {
    return significand << -shift;
  }
  shift = std::min(shift, 66);
  const auto kept = static_cast<U64>(U128{significand} >> shift);
  const U128 rest = significand - (U128{kept} << shift);
  const U128 half = U128{1} << (shift - 1);
  if (!rounds_to_nearest(rounding)) {
    return kept + (rest != 0 && rounds_outward(rounding, negative));
  }
  const bool tie_goes_up = rounding == Rounding::nearest_away || (kept & 1) != 0;
  return kept + (rest > half || (rest == half && tie_goes_up));
}

}  // namespace

double decode(Format format, U64 bits) {
  if (format == f64_format) {
    return std::bit_cast<double>(bits);
  }
  const U64 sign = f64_format.sign_if((bits & format.sign()) != 0);
  const U64 magnitude = bits & format.nan();
  const U64 fraction = bits & low_bits(format.fraction_bits);
  if (magnitude > format.largest()) {
    return std::bit_cast<double>(sign | U64{0x7ff} << 52 | fraction << (52 - format.fraction_bits));
  }
  const U64 field = magnitude >> format.fraction_bits;
  const U64 significand = fraction | U64{field != 0} << format.fraction_bits;
  const U64 scale =
      std::max<U64>(field, 1) + (1022 + format.least_exponent() - format.fraction_bits);
  return static_cast<double>(static_cast<S64>(significand)) *
         std::bit_cast<double>(sign | scale << 52);
}

U64 encode(Format format, double value, Rounding rounding) {
  // Most results are normal and round to nearest or toward zero, which takes one addition.
  const U64 size = std::bit_cast<U64>(value) & f64_format.nan();
  const U64 rebased = size - (static_cast<U64>(1022 + format.least_exponent()) << 52);
  const unsigned dropped = 52 - format.fraction_bits;
  if (rounding <= Rounding::toward_zero && dropped > 0 && rebased >> 52 != 0 &&
      rebased >> dropped < format.largest()) {
    U64 half = 0;
    if (rounding == Rounding::nearest_even) {
      half = low_bits(dropped - 1) + (rebased >> dropped & 1);
    }
    return format.sign_if(std::signbit(value)) | (rebased + half) >> dropped;
  }
  if (std::isnan(value)) {
    return format.nan();
  }
  const bool negative = std::signbit(value);
  if (std::isinf(value)) {
    return format.sign_if(negative) | (format.largest() + 1);
  }
  const auto bits = std::bit_cast<U64>(value);
  const int field = static_cast<int>(bits >> 52 & 0x7ff);
  const U64 significand = (bits & low_bits(52)) | U64{field != 0} << 52;
  return encode_exact(format, negative, significand, std::max(field, 1) - 1075, rounding);
}

U64 encode_flushing(Format format, double value, Rounding rounding) {
  const U64 bits = encode(format, value, rounding);
  const bool tiny =
      (encode(format, 2 * value, rounding) & format.nan()) >> format.fraction_bits < 2;
  if (tiny) {
    return bits & format.sign();
  }
  return bits;
}

U64 encode_exact(Format format, bool negative, U64 significand, int exponent, Rounding rounding) {
  const U64 sign = format.sign_if(negative);
  if (significand == 0) {
    return sign;
  }
  const int leading =
      std::max(exponent + 63 - std::countl_zero(significand), format.least_exponent());
  const int shift = leading - format.fraction_bits - exponent;
  const U64 rounded = shift_and_round(significand, shift, negative, rounding);
  // The leading bit adds one to the exponent field, and a carry out of the fraction another.
  const U64 magnitude =
      (static_cast<U64>(leading - format.least_exponent()) << format.fraction_bits) + rounded;
  const bool may_overflow = rounds_to_nearest(rounding) || rounds_outward(rounding, negative);
  return sign | std::min(magnitude, format.largest() + may_overflow);
}

}  // namespace twinptx::emulator::semantics
