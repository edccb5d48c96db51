// Integer arithmetic (PTX ISA 9.7.1).
#pragma once

#include <algorithm>
#include <limits>

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::integer {

template <class T, class Signed, class NotSigned>
using BySign = std::conditional_t<std::is_signed_v<T>, Signed, NotSigned>;
// Twice as wide as T.
template <class T>
using Wide = std::conditional_t<
    sizeof(T) == 2, BySign<T, S32, U32>,
    std::conditional_t<sizeof(T) == 4, BySign<T, S64, U64>, BySign<T, S128, U128>>>;

// Arithmetic on this wraps, without a promotion to int.
template <class T>
Cell<T> wrapping(T a) {
  return static_cast<Cell<T>>(a);
}

template <class T>
T add(T a, T b) {
  return static_cast<T>(wrapping(a) + wrapping(b));
}
template <class T>
T sub(T a, T b) {
  return static_cast<T>(wrapping(a) - wrapping(b));
}
template <class T>
T neg(T a) {
  return sub(T{0}, a);
}
template <class T>
T abs(T a) {
  return a < 0 ? neg(a) : a;
}
template <class T>
T min(T a, T b) {
  return std::min(a, b);
}
template <class T>
T max(T a, T b) {
  return std::max(a, b);
}
template <class T>
T min_relu(T a, T b) {
  return max(min(a, b), T{0});
}
template <class T>
T max_relu(T a, T b) {
  return max(max(a, b), T{0});
}
template <class T>
T mul_lo(T a, T b) {
  return static_cast<T>(wrapping(a) * wrapping(b));
}
template <class T>
Wide<T> mul_wide(T a, T b) {
  return Wide<T>{a} * Wide<T>{b};
}
template <class T>
T mul_hi(T a, T b) {
  return static_cast<T>(mul_wide(a, b) >> width_of<T>);
}
template <class T>
T sad(T a, T b, T c) {
  return add(sub(max(a, b), min(a, b)), c);
}

template <auto multiply, class T, class Sum = T>
Sum mad(T a, T b, Sum c) {
  return add(multiply(a, b), c);
}

// The ISA leaves division by zero to the machine. An H200 gives all ones.
template <class T>
T div(T a, T b) {
  if (b == 0) {
    return static_cast<T>(-1);
  }
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) {  // the host traps on the least integer
    return neg(a);
  }
  return static_cast<T>(a / b);
}

template <class T>
T rem(T a, T b) {
  if (b == 0) {
    return static_cast<T>(-1);
  }
  return sub(a, mul_lo(div(a, b), b));
}

inline S32 saturated(S64 value) {
  using Limits = std::numeric_limits<S32>;
  return static_cast<S32>(std::clamp<S64>(value, Limits::min(), Limits::max()));
}

inline S32 add_sat(S32 a, S32 b) { return saturated(S64{a} + b); }
inline S32 sub_sat(S32 a, S32 b) { return saturated(S64{a} - b); }

template <auto multiply>
S32 mad_sat(S32 a, S32 b, S32 c) {
  return add_sat(multiply(a, b), c);
}

template <class T, unsigned shift>
T mul24(T a, T b) {
  constexpr bool is_signed = std::is_signed_v<T>;
  return static_cast<T>(extended(a, 24, is_signed) * extended(b, 24, is_signed) >> shift);
}

// dp4a, and dp2a from byte `first` of b.
template <class A, class B, unsigned count, unsigned first>
U32 dot_product(A a, B b, U32 c) {
  constexpr unsigned bits = 32 / count;
  for (unsigned at = 0; at < count; ++at) {
    c += static_cast<U32>(extended(a >> (at * bits), bits, std::is_signed_v<A>) *
                          extended(b >> ((first + at) * 8), 8, std::is_signed_v<B>));
  }
  return c;
}

template <class T, T (*function)(T, T)>
U32 pairwise(U32 a, U32 b) {
  const auto half = [&](unsigned shift) {
    const T result = function(static_cast<T>(a >> shift), static_cast<T>(b >> shift));
    return U32{static_cast<U16>(result)} << shift;
  };
  return half(0) | half(16);
}

}  // namespace twinptx::emulator::semantics::integer
