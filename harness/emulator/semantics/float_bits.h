// What f32 and f64 instructions share: NaNs, flushing and saturation, without branches.
#pragma once

#include <cassert>
#include <cfenv>
#include <cmath>
#include <limits>

#include "emulator/semantics/lanes.h"
#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics {

// The host has no mode that rounds a tie away from zero.
inline void set_host_rounding(Rounding rounding) {
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  assert(rounding != Rounding::nearest_away);
  std::fesetround(modes[static_cast<std::size_t>(rounding)]);
}

template <class T>
inline constexpr Cell<T> sign_bit = Cell<T>{1} << (width_of<T> - 1);

template <class T>
Cell<T> bits_of(T value) {
  return std::bit_cast<Cell<T>>(value);
}

// With `.ftz`, a subnormal becomes a zero of its sign.
template <bool ftz, class T>
T flushed(T value) {
  if constexpr (ftz) {
    const auto bits = bits_of(value);
    const bool tiny = (bits & bits_of(std::numeric_limits<T>::infinity())) == 0;
    return std::bit_cast<T>(tiny ? bits & sign_bit<T> : bits);
  } else {
    return value;
  }
}

// Every NaN that f32 arithmetic produces is 0x7fffffff.
inline float canonical(float value) {
  return std::bit_cast<float>(std::isnan(value) ? 0x7fffffffU : bits_of(value));
}

inline double quieted(double nan) { return std::bit_cast<double>(bits_of(nan) | U64{1} << 51); }

// f64 arithmetic passes on the first NaN among `operands`, quieted, and otherwise makes its own.
template <class... Doubles>
double propagated(double value, Doubles... operands) {
  const double choices[] = {operands...};
  auto nan = std::bit_cast<double>(0xfff8000000000000);
#pragma GCC unroll 3
  for (std::size_t at = sizeof...(operands); at > 0; --at) {
    nan = std::isnan(choices[at - 1]) ? choices[at - 1] : nan;
  }
  const double quiet = quieted(nan);
  return std::isnan(value) ? quiet : value;
}

// `.sat`: within [+0, 1], where a NaN becomes 0.
template <class T>
T saturated_to_unit(T value) {
  const T positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

}  // namespace twinptx::emulator::semantics
