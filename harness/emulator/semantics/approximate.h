// The `.approx` instructions and div.full on f32 and f64 (PTX ISA 9.7.3).
//
// A GPU interpolates these from tables that are not published. Here they are rounded from the true
// value, which lies within every bound of the ISA; special cases are the GPU's.
#pragma once

#include <algorithm>

#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics::approximate {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinite = std::numeric_limits<double>::infinity();

// None of these lets the C library see a domain or range error: errno is the tested program's.
inline double reciprocal(double a) { return 1 / a; }
inline double root(double a) {
  if (a < 0) {
    return not_a_number;
  }
  return std::sqrt(a);
}
inline double reciprocal_root(double a) { return 1 / root(a); }
inline double sine(double a) {
  if (std::isinf(a)) {
    return not_a_number;
  }
  return std::sin(a);
}
inline double cosine(double a) {
  if (std::isinf(a)) {
    return not_a_number;
  }
  return std::cos(a);
}
inline double power_of_two(double a) { return std::exp2(std::clamp(a, -200.0, 200.0)); }
inline double hyperbolic_tangent(double a) { return std::tanh(a); }
inline double logarithm(double a) {
  if (a == 0) {
    return -infinite;
  }
  if (a < 0) {
    return not_a_number;
  }
  return std::log2(a);
}

template <double (*function)(double), bool ftz>
float single(float a) {
  return canonical(flushed<ftz>(static_cast<float>(function(flushed<ftz>(a)))));
}

template <bool ftz>
float divide_full(float a, float b) {
  return canonical(flushed<ftz>(flushed<ftz>(a) / flushed<ftz>(b)));
}

// a * (1 / b), so a divisor above 2^126 acts as an infinite one.
template <bool ftz>
float divide(float a, float b) {
  if (std::abs(b) > 0x1p126F) {
    b = std::copysign(std::numeric_limits<float>::infinity(), b);
  }
  return divide_full<ftz>(a, b);
}

// The `.ftz.f64` forms read and write only the upper 32 bits.
template <double (*function)(double)>
double upper_half(double a) {
  constexpr U64 upper = ~low_bits(32);
  const double value =
      flushed<true>(function(flushed<true>(std::bit_cast<double>(bits_of(a) & upper))));
  if (std::isnan(value)) {
    return std::bit_cast<double>(0x7fffffff00000000);
  }
  return std::bit_cast<double>(bits_of(value) & upper);
}

inline double reciprocal_root_double(double a) { return propagated(reciprocal_root(a), a); }

}  // namespace twinptx::emulator::semantics::approximate
