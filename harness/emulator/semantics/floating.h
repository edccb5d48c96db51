// f32 and f64 arithmetic with IEEE rounding (PTX ISA 9.7.3), done by the host's own unit.
#pragma once

#include <cassert>

#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics::floating {

// `operands` are in the order in which an H200 prefers their NaNs.
template <bool ftz, class T, class... Operands>
T result(T value, [[maybe_unused]] Operands... operands) {
  if constexpr (sizeof(T) == 4) {
    return canonical(flushed<ftz>(value));
  } else {
    return propagated(value, operands...);
  }
}

template <class T, bool ftz>
T add(T a, T b) {
  return result<ftz>(flushed<ftz>(a) + flushed<ftz>(b), b, a);
}
template <class T, bool ftz>
T sub(T a, T b) {
  return result<ftz>(flushed<ftz>(a) - flushed<ftz>(b), b, a);
}

// `.ftz` flushes what would be subnormal after rounding to full precision, and that may round to
// the smallest normal number here. `doubled` is the same operation at twice the scale, which tells.
template <bool ftz, class T>
T unless_tiny(T value, T doubled) {
  constexpr T least = std::numeric_limits<T>::min();
  const bool borderline = ftz && std::abs(value) == least;
  const bool tiny = ftz && std::abs(doubled) < 2 * least;
  const auto bits = bits_of(value);
  return std::bit_cast<T>(borderline && tiny ? bits & sign_bit<T> : bits);
}

template <class T, bool ftz>
T mul(T a, T b) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  return result<ftz>(unless_tiny<ftz>(a * b, 2 * a * b), b, a);
}

template <class T, bool ftz>
T div(T a, T b) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  return result<ftz>(unless_tiny<ftz>(a / b, 2 * a / b), a, b);
}

template <class T, bool ftz>
T rcp(T a) {
  return div<T, ftz>(1, a);
}
template <class T, bool ftz>
T neg(T a) {
  return result<ftz>(-a, a);
}
template <class T, bool ftz>
T abs(T a) {
  return result<ftz>(std::abs(a), a);
}

template <class T, bool ftz>
T fma(T a, T b, T c) {
  a = flushed<ftz>(a);
  b = flushed<ftz>(b);
  c = flushed<ftz>(c);
  T value = std::fma(a, b, c);
  if constexpr (ftz) {
    value = unless_tiny<ftz>(value, std::fma(2 * a, b, 2 * c));
  }
  return result<ftz>(value, b, c, a);
}

// Bit 0 of `signs` negates the product, and bit 1 negates c.
template <class T, bool ftz>
T fma_negating(T a, T b, T c, Cell<T> signs) {
  const auto flipped = [](T value, Cell<T> flip) {
    return std::bit_cast<T>(bits_of(value) ^ flip << (width_of<T> - 1));
  };
  return fma<T, ftz>(flipped(a, signs), b, flipped(c, signs >> 1));
}

template <class T, bool ftz>
T sqrt(T a) {
  a = flushed<ftz>(a);
  if (a < 0) {  // std::sqrt would set the errno of the program under test
    return result<ftz>(std::numeric_limits<T>::quiet_NaN(), a);
  }
  return result<ftz>(std::sqrt(a), a);
}

// min or max, for which -0 is less than +0.
template <class T, bool ftz, bool greatest, bool keep_nan>
T extreme(T a, T b) {
  using Signed = std::make_signed_t<Cell<T>>;
  const auto rank = [](T value) {
    const auto bits = static_cast<Signed>(bits_of(value));
    return bits < 0 ? bits ^ std::numeric_limits<Signed>::max() : bits;
  };
  const T ordered = (rank(a) < rank(b)) == greatest ? b : a;
  const T unordered = std::isnan(b) == keep_nan ? b : a;
  return result<ftz>(std::isunordered(a, b) ? unordered : ordered, b, a);
}

template <bool ftz, bool greatest, bool keep_nan, bool absolute>
float extreme_of_three(float a, float b, float c) {
  constexpr auto of_two = extreme<float, ftz, greatest, keep_nan>;
  if constexpr (absolute) {
    return of_two(of_two(std::abs(a), std::abs(b)), std::abs(c));
  }
  return of_two(of_two(a, b), c);
}

// On two floats in each operand.
template <auto function, class... Pairs>
U64 on_both_singles(Pairs... pairs) {
  const auto half = [&](unsigned shift) {
    return U64{bits_of(function(std::bit_cast<float>(static_cast<U32>(pairs >> shift))...))}
           << shift;
  };
  return half(0) | half(32);
}

template <bool ftz, bool greatest, bool keep_nan>
float extreme_xorsign(float a, float b) {
  const auto size = extreme<float, ftz, greatest, keep_nan>(std::abs(a), std::abs(b));
  if (std::signbit(a) != std::signbit(b)) {
    return canonical(-size);
  }
  return canonical(size);
}

template <class T>
T copysign(T a, T b) {
  return std::copysign(b, a);
}

// An H200 counts zero as normal, as the ISA says.
template <class T, int... classes>
bool is_of_class(T a) {
  return ((std::fpclassify(a) == classes) || ...);
}

// Runs the operation for the nearest even, which is in `detail`, in another rounding mode. The call
// through a pointer keeps the compiler from moving arithmetic across the change of mode.
template <Rounding rounding, bool saturate>
void run_directed(const Operation& operation, Word* frame, Mask mask) {
  set_host_rounding(rounding);
  from_detail<Run>(operation.detail)(operation, frame, mask);
  set_host_rounding(Rounding::nearest_even);
  if constexpr (saturate) {
    const Slot slot = operation.slots[0];
    vectorised<saturated_to_unit<float>>()({.slots = {slot, slot}}, frame, mask);
  }
}

template <bool saturate>
Run directed(Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero:
      return run_directed<Rounding::toward_zero, saturate>;
    case Rounding::down:
      return run_directed<Rounding::down, saturate>;
    case Rounding::up:
      return run_directed<Rounding::up, saturate>;
    default:
      assert(rounding == Rounding::nearest_even);
      return run_directed<Rounding::nearest_even, saturate>;
  }
}

}  // namespace twinptx::emulator::semantics::floating
