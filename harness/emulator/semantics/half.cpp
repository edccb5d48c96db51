#include "emulator/semantics/half.h"

#include <cmath>

#include "emulator/semantics/special_functions.h"

namespace twinptx::emulator::semantics {
namespace {

// a + b, rounded to an odd last bit if inexact, so that a second rounding gives the right result.
double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  if (!std::isfinite(sum) || error == 0 || (bits_of(sum) & 1) != 0) {
    return sum;
  }
  if ((error > 0) == (sum > 0)) {
    return std::bit_cast<double>(bits_of(sum) + 1);
  }
  return std::bit_cast<double>(bits_of(sum) - 1);
}

double half_extreme(double a, double b, const HalfForm& form) {
  const bool opposite = std::signbit(a) != std::signbit(b);
  if (form.xorsign) {
    a = std::abs(a);
    b = std::abs(b);
  }
  const bool less = a < b || (a == b && std::signbit(a));
  bool takes_a = less == (form.kind == HalfForm::Kind::min);
  if (std::isunordered(a, b)) {
    takes_a = std::isnan(a) == form.keep_nan;
  }
  const double chosen = takes_a ? a : b;
  if (form.xorsign && opposite) {
    return -chosen;
  }
  return chosen;
}

// Products of halves are exact in a double.
double half_value(double a, double b, double c, const HalfForm& form) {
  using enum HalfForm::Kind;
  switch (form.kind) {
    case add:
      return sum_rounded_to_odd(a, b);
    case sub:
      return sum_rounded_to_odd(a, -b);
    case mul:
      return a * b;
    case fma:
      return sum_rounded_to_odd(a * b, c);
    case neg:
      return -a;
    case abs:
      return std::abs(a);
    default:
      return half_extreme(a, b, form);
  }
}

U32 approximate_half(U32 a, const HalfForm& form) {
  const bool is_bf16 = form.format == bf16_format;
  if (form.kind == HalfForm::Kind::tanh) {
    return is_bf16 ? special::hyperbolic_tangent_bf16(a) : special::hyperbolic_tangent_f16(a);
  }
  return is_bf16 ? special::power_of_two_bf16(a) : special::power_of_two_f16(a);
}

[[gnu::flatten]] U32 half_element(U32 a, U32 b, U32 c, const HalfForm& form) {
  constexpr U32 fill_nan = 0x7ff7;  // on an H200, in f16 and bf16 alike
  if (form.skips_fill && ((a & 0x7fff) == fill_nan || (b & 0x7fff) == fill_nan)) {
    return 0;
  }
  const auto format = form.format;
  const auto read = [&](U32 bits) { return decode_operand(format, bits, form.ftz); };
  const double addend = form.kind == HalfForm::Kind::fma ? read(c) : 0;
  double value = half_value(read(a), read(b), addend, form);
  if (form.sat) {
    value = saturated_to_unit(value);
  } else if (form.relu && value <= 0) {
    value = 0;
  }
  if (form.ftz) {
    return static_cast<U32>(encode_flushing(format, value));
  }
  return static_cast<U32>(encode(format, value));
}

}  // namespace

U32 half_arithmetic(U32 a, U32 b, U32 c, const HalfForm& form) {
  const auto element = [&](unsigned shift) {
    if (form.kind == HalfForm::Kind::tanh || form.kind == HalfForm::Kind::ex2) {
      return approximate_half(a >> shift, form) << shift;
    }
    return half_element(a >> shift, b >> shift, c >> shift, form) << shift;
  };
  U32 result = element(0);
  if (form.pair) {
    result |= element(16);
  }
  return result;
}

}  // namespace twinptx::emulator::semantics
