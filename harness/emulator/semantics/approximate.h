// The `.approx` instructions and div.full on f32 and f64 (PTX ISA 9.7.3).
//
// Each is the sequence that ptxas 13.0 emits for sm_90. The special function unit knows no
// subnormals, so the forms without `.ftz` scale them into its range, and scale the result back.
#pragma once

#include "emulator/semantics/floating.h"
#include "emulator/semantics/special_functions.h"

namespace twinptx::emulator::semantics::approximate {

template <U32 (*function)(U32)>
float on_single(float a) {
  return std::bit_cast<float>(function(bits_of(a)));
}

// The `.ftz.f64` forms read and write only the upper 32 bits.
template <U32 (*function)(U32)>
double on_upper_word(double a) {
  return std::bit_cast<double>(U64{function(static_cast<U32>(bits_of(a) >> 32))} << 32);
}

template <bool ftz>
bool needs_scaling_up(float a) {
  return !ftz && std::abs(a) < std::numeric_limits<float>::min();
}

inline bool has_subnormal_reciprocal(float a) { return std::abs(a) > 0x1p126F; }

// a * (1 / b), so a divisor above 2^126 acts as an infinite one.
template <bool ftz>
float divide(float a, float b) {
  if (needs_scaling_up<ftz>(b)) {
    a *= 0x1p24F;
    b *= 0x1p24F;
  }
  return floating::mul<float, ftz>(a, on_single<special::reciprocal>(b));
}

template <bool ftz>
float divide_full(float a, float b) {
  if (has_subnormal_reciprocal(b)) {
    return divide<ftz>(floating::mul<float, ftz>(a, 0.25F), b * 0.25F);
  }
  return divide<ftz>(a, b);
}

template <bool ftz>
float reciprocal(float a) {
  if constexpr (ftz) {
    return on_single<special::reciprocal>(a);
  } else {
    return divide_full<false>(1, a);
  }
}

template <bool ftz>
float root(float a) {
  if (needs_scaling_up<ftz>(a)) {
    return canonical(on_single<special::root>(a * 0x1p24F) * 0x1p-12F);
  }
  return on_single<special::root>(a);
}

template <bool ftz>
float reciprocal_root(float a) {
  if (needs_scaling_up<ftz>(a)) {
    return canonical(on_single<special::reciprocal_root>(a * 0x1p24F) * 0x1p12F);
  }
  return on_single<special::reciprocal_root>(a);
}

template <bool ftz>
float power_of_two(float a) {
  if (!ftz && a < -126) {
    const float factor = on_single<special::power_of_two>(a * 0.5F);
    return factor * factor;
  }
  return on_single<special::power_of_two>(a);
}

template <bool ftz>
float logarithm(float a) {
  if (needs_scaling_up<ftz>(a)) {
    return canonical(on_single<special::logarithm>(a * 0x1p24F) - 24);
  }
  return on_single<special::logarithm>(a);
}

// The product with 1/2pi, which is exact in a double, is rounded toward zero. A subnormal one may
// round either way, as it then counts as zero.
inline float turns_of(float radians) {
  const double exact = double{radians} * 0x1.45f306p-3;
  return static_cast<float>(std::bit_cast<double>(bits_of(exact) & ~low_bits(29)));
}

inline float sine(float a) { return on_single<special::sine>(turns_of(a)); }
inline float cosine(float a) { return on_single<special::cosine>(turns_of(a)); }

// One step of third order from the unit's 20 bits. `a` is positive and normal.
inline double refined_reciprocal_root(double a) {
  const double estimate = on_upper_word<special::reciprocal_root_upper>(a);
  const double error = std::fma(a, -(estimate * estimate), 1);
  return std::fma(std::fma(error, 0.375, 0.5), estimate * error, estimate);
}

inline double reciprocal_root_double(double a) {
  if (a == 0 || a == std::numeric_limits<double>::infinity()) {
    return 1 / a;
  }
  if (std::isnan(a) || a < 0) {
    return propagated(std::numeric_limits<double>::quiet_NaN(), a);
  }
  if (a < std::numeric_limits<double>::min()) {
    return refined_reciprocal_root(a * 0x1p54) * 0x1p27;
  }
  return refined_reciprocal_root(a);
}

}  // namespace twinptx::emulator::semantics::approximate
