// Each function reduces its argument to a position in a table, interpolates, and cuts the value
// down to an f32 without rounding: a table's bias does that. All of it was observed on an H200.
#include "emulator/semantics/special_functions.h"

#include "emulator/semantics/half.h"
#include "emulator/semantics/interpolation_tables.h"

namespace twinptx::emulator::semantics::special {
namespace {

constexpr U32 f32_sign = 0x80000000;
constexpr U32 f32_one = 0x3f800000;
constexpr U32 f32_infinity = 0x7f800000;
constexpr U32 f32_nan = 0x7fffffff;

constexpr U32 magnitude(U32 a) { return a & ~f32_sign; }
constexpr U32 sign_of(U32 a) { return a & f32_sign; }
constexpr bool is_nan(U32 a) { return magnitude(a) > f32_infinity; }
// The unit takes a subnormal for a zero.
constexpr bool is_zero(U32 a) { return (a & f32_infinity) == 0; }
constexpr int exponent_of(U32 a) { return static_cast<int>(magnitude(a) >> 23) - 127; }

// value * 2^exponent as an f32, and 0 if that is subnormal. A double holds any value exactly.
[[gnu::always_inline]] inline U32 normalised(S64 value, int exponent) {
  assert(value >= 0);
  const auto wide = static_cast<S64>(bits_of(static_cast<double>(value)) >> 29);
  const S64 bits = wide + (S64{exponent - value_fraction_bits + 127 - 1023} << 23);
  if (bits < 0x800000) {
    return 0;
  }
  return static_cast<U32>(std::min<S64>(bits, f32_infinity));
}

[[gnu::always_inline]] inline U32 sine_of_phase(U32 phase) {
  const bool falls = (phase >> 23 & 1) != 0;
  const U32 position = fraction_position(falls ? ~phase : phase);
  return sign_of(phase << 7) | normalised(interpolate(sine_table, position), 0);
}

// The upper word of an f64 has 11 bits of exponent and 20 of fraction.
constexpr U32 upper_infinity = 0x7ff00000;

constexpr int upper_exponent_of(U32 a) { return static_cast<int>(magnitude(a) >> 20) - 1023; }

// An f32 with the fraction of `a`, and an exponent from 0 to 1.
constexpr U32 upper_to_single(U32 a, int exponent) {
  return (f32_one + (exponent << 23)) | fraction_position(a << 3);
}

// single * 2^exponent, and 0 if that is subnormal.
constexpr U32 single_to_upper(U32 single, int exponent) {
  const int field = exponent_of(single) + exponent + 1023;
  if (field <= 0) {
    return 0;
  }
  return static_cast<U32>(field) << 20 | fraction_position(single) >> 3;
}

// Toward zero, except that 2^16 and more becomes infinite.
[[gnu::always_inline]] inline U32 truncated_to_f16(U32 a) {
  if (is_nan(a)) {
    return f16_format.nan();
  }
  const U32 sign = sign_of(a) >> 16;
  if (exponent_of(a) < f16_format.least_exponent()) {
    return sign | static_cast<U32>(std::bit_cast<float>(magnitude(a)) * 0x1p24F);
  }
  return sign | std::min((magnitude(a) - (112 << 23)) >> 13, 0x7c00U);
}

// The half forms cut off the result for an f32.
template <U32 (*function)(U32)>
U32 on_f16(U32 a) {
  return truncated_to_f16(function(bits_of(widen_f16(static_cast<U16>(a)))));
}

template <U32 (*function)(U32)>
U32 on_bf16(U32 a) {
  return function(widen_bf16(static_cast<U16>(a))) >> 16;
}

}  // namespace

U32 reciprocal(U32 a) {
  if (is_nan(a)) {
    return f32_nan;
  }
  if (is_zero(a)) {
    return sign_of(a) | f32_infinity;
  }
  const S64 value = interpolate(reciprocal_table, reciprocal_position(a));
  return sign_of(a) | normalised(value, -exponent_of(a));
}

U32 root(U32 a) {
  if (is_zero(a)) {
    return sign_of(a);
  }
  if (a >= f32_infinity) {
    return a == f32_infinity ? a : f32_nan;
  }
  return normalised(interpolate(root_table, root_position(a)), exponent_of(a) >> 1);
}

U32 reciprocal_root(U32 a) {
  if (is_zero(a)) {
    return sign_of(a) | f32_infinity;
  }
  if (a >= f32_infinity) {
    return a == f32_infinity ? 0 : f32_nan;
  }
  const int exponent = -(exponent_of(a) >> 1);
  if (root_position(a) == 0) {  // a power of 4, where the table is a little low
    return f32_one + (exponent << 23);
  }
  return normalised(interpolate(reciprocal_root_table, root_position(a)), exponent);
}

U32 power_of_two(U32 a) {
  if (is_nan(a)) {
    return f32_nan;
  }
  if (exponent_of(a) >= 7) {
    return sign_of(a) != 0 ? 0 : f32_infinity;
  }
  const auto size = static_cast<S32>(fixed_point(a, 23));
  // Negation is by the ones' complement, except for whole numbers. A branch would be mispredicted.
  const S32 flipped = static_cast<S32>(a) >> 31;
  const S32 power = (size ^ flipped) + (flipped & S32{fraction_position(size) == 0});
  return normalised(interpolate(power_of_two_table, fraction_position(power)), power >> 23);
}

U32 logarithm(U32 a) {
  if (is_zero(a)) {
    return f32_sign | f32_infinity;
  }
  if (a >= f32_infinity) {
    return a == f32_infinity ? a : f32_nan;
  }
  if (a == f32_one) {
    return 0;
  }
  const S64 sum = (S64{exponent_of(a)} << value_fraction_bits) +
                  interpolate(logarithm_table, fraction_position(a));
  // The sum keeps 36 bits of fraction, and is negated by the ones' complement.
  const S64 size = (sum < 0 ? ~sum : sum) & ~S64{15};
  return sign_of(a - f32_one) | normalised(size, 0);
}

U32 hyperbolic_tangent(U32 a) {
  if (is_nan(a)) {
    return f32_nan;
  }
  if (magnitude(a) < tanh_table_start) {
    return a;
  }
  if (magnitude(a) >= tanh_table_end) {
    return sign_of(a) | f32_one;
  }
  return sign_of(a) | normalised(interpolate(tanh_table, tanh_position(a)), 0);
}

U32 sine(U32 turns) {
  if (magnitude(turns) >= f32_infinity) {
    return f32_nan;
  }
  return sign_of(turns) ^ sine_of_phase(phase_of(turns));
}

U32 cosine(U32 turns) {
  if (magnitude(turns) >= f32_infinity) {
    return f32_nan;
  }
  constexpr U32 quarter_turn = 1 << 23;
  return sine_of_phase(phase_of(turns) + quarter_turn);
}

U32 reciprocal_upper(U32 a) {
  if (magnitude(a) > upper_infinity) {
    return f32_nan;
  }
  if ((a & upper_infinity) == 0) {
    return sign_of(a) | upper_infinity;
  }
  return sign_of(a) | single_to_upper(reciprocal(upper_to_single(a, 0)), -upper_exponent_of(a));
}

U32 reciprocal_root_upper(U32 a) {
  if ((a & upper_infinity) == 0) {
    return sign_of(a) | upper_infinity;
  }
  if (a >= upper_infinity) {
    return a == upper_infinity ? 0 : f32_nan;
  }
  const int exponent = upper_exponent_of(a);
  return single_to_upper(reciprocal_root(upper_to_single(a, exponent & 1)), -(exponent >> 1));
}

U32 power_of_two_f16(U32 a) { return on_f16<power_of_two>(a); }
U32 power_of_two_bf16(U32 a) { return on_bf16<power_of_two>(a); }
U32 hyperbolic_tangent_f16(U32 a) { return on_f16<hyperbolic_tangent>(a); }
U32 hyperbolic_tangent_bf16(U32 a) { return on_bf16<hyperbolic_tangent>(a); }

}  // namespace twinptx::emulator::semantics::special
