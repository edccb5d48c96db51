#include "emulator/semantics/conversion.h"

#include <algorithm>

namespace twinptx::emulator::semantics::conversion {
namespace {

double rounded_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero:
      return std::trunc(value);
    case Rounding::down:
      return std::floor(value);
    case Rounding::up:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

U64 to_integer(S128 value, Number to, bool clamp) {
  if (clamp) {
    value = std::clamp(value, to.lowest(), to.highest());
  }
  return extended(static_cast<U64>(value), to.bits(), to.is_signed());
}

U64 float_to_integer(double value, const Form& form) {
  if (!std::isnan(value)) {
    return to_integer(static_cast<S128>(std::clamp(value, -0x1p65, 0x1p65)), form.to, true);
  }
  if (form.from.bits() == 64 || form.to.bits() == 64) {
    return to_integer(S128{1} << (form.to.bits() - 1), form.to, false);
  }
  return 0;
}

// The ISA says only that the result is a NaN. These are the bits of an H200.
U64 converted_nan(double nan, const Form& form) {
  const auto to = form.to.format();
  const auto from = form.from.format();
  if (form.ftz && from == f32_format) {
    nan = decode(from, from.nan());
  }
  const U64 fraction = (bits_of(nan) & low_bits(52)) >> (52 - to.fraction_bits);
  const U64 payload = to.sign_if(std::signbit(nan)) | (to.largest() + 1) | fraction;
  if (form.rounding == Rounding::nearest_away) {  // done with integers, and .satfinite subtracts 1
    return payload - form.satfinite;
  }
  if (from == bf16_format && to == f32_format && !form.ftz) {
    return payload;
  }
  if (from == f64_format || to == f64_format) {
    return payload | U64{1} << (to.fraction_bits - 1);
  }
  return to.nan();
}

U64 limited(U64 bits, const Form& form) {
  const auto to = form.to.format();
  if (form.sat) {
    bits = encode(to, saturated_to_unit(decode(to, bits)));
  }
  if (form.relu && (bits & to.sign()) != 0) {
    bits = 0;
  }
  if (form.satfinite) {
    bits = (bits & to.sign()) | std::min(bits & to.nan(), to.largest());
  }
  return bits;
}

U64 from_integer(U64 bits, const Form& form) {
  const S64 narrow = extended(bits, form.from.bits(), form.from.is_signed());
  const bool negative = form.from.is_signed() && narrow < 0;
  S128 value = static_cast<U64>(narrow);
  auto magnitude = static_cast<U64>(narrow);
  if (negative) {
    value = narrow;
    magnitude = 0 - magnitude;
  }
  if (!form.to.is_float()) {
    return to_integer(value, form.to, form.sat);
  }
  return limited(encode_exact(form.to.format(), negative, magnitude, 0, form.rounding), form);
}

U64 from_float(U64 bits, const Form& form) {
  const auto from = form.from.format();
  const auto to = form.to.format();
  // On the way to f16, `.ftz` has no effect.
  const bool flushes = form.ftz && from == f32_format && to != f16_format;
  double value = decode_operand(from, bits, flushes);
  if (form.integral && !std::isnan(value)) {
    value = rounded_to_integer(value, form.rounding);
  }
  if (!form.to.is_float()) {
    return float_to_integer(value, form);
  }
  if (std::isnan(value) && form.sat) {
    return 0;
  }
  if (std::isnan(value)) {
    return converted_nan(value, form);
  }
  if (form.ftz && to == f32_format) {
    return limited(encode_flushing(to, value, form.rounding), form);
  }
  return limited(encode(to, value, form.rounding), form);
}

}  // namespace

[[gnu::noinline]] U64 convert(U64 bits, const Form& form) {
  if (form.from.is_float()) {
    bits = from_float(bits, form);
  } else {
    bits = from_integer(bits, form);
  }
  if (form.to.format() == tf32_format) {
    bits <<= tf32_padding_bits;
  }
  return bits;
}

U32 two(U32 upper, U32 lower, const Form& form) {
  return static_cast<U32>(convert(upper, form) << form.to.bits() | convert(lower, form));
}

U32 pair(U32 a, const Form& form) { return two(a >> form.from.bits(), a, form); }

U32 pack(S32 a, S32 b, U32 c, const Form& form) {
  const unsigned bits = form.to.bits();
  const auto field = [&](S32 value) { return to_integer(value, form.to, true) & low_bits(bits); };
  return static_cast<U32>((U64{c} << bits | field(a)) << bits | field(b));
}

}  // namespace twinptx::emulator::semantics::conversion
