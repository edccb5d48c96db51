// Conversions between numbers (PTX ISA 9.7.9). `convert` serves every form; the functions at the
// end are quicker, for the few that ordinary code is full of.
#pragma once

#include <cassert>
#include <limits>

#include "emulator/semantics/float_bits.h"
#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics::conversion {

// The type of one element, in two bytes, so that a Form fits in an operation's `detail`.
class Number {
 public:
  Number() = default;
  explicit Number(Format format) : format_(format) { assert(is_float()); }
  Number(unsigned bits, bool is_signed)
      : format_{static_cast<U8>(is_signed), static_cast<U8>(bits)} {}

  bool is_float() const { return format_.exponent_bits > 1; }
  Format format() const { return format_; }
  bool is_signed() const { return format_.exponent_bits == 1; }
  unsigned bits() const {
    if (is_float()) {
      return std::bit_width(format_.sign());
    }
    return format_.fraction_bits;
  }
  S128 lowest() const { return is_signed() ? -highest() - 1 : 0; }
  S128 highest() const { return low_bits(bits() - is_signed()); }

 private:
  Format format_;  // for an integer, its signedness and its width
};

struct Form {
  Number to;
  Number from;
  Rounding rounding = Rounding::nearest_even;
  bool integral : 1 = false;  // rounds to an integer, whatever the type
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool satfinite : 1 = false;
};

U64 convert(U64 bits, const Form& form);

template <class To, class From>
To one(From a, const Form& form) {
  return static_cast<To>(convert(a, form));
}

// Two numbers into the halves of a pair.
U32 two(U32 upper, U32 lower, const Form& form);
// A pair into a pair.
U32 pair(U32 a, const Form& form);
// Saturates a and b, and shifts them into c from below. Two of 16 bits shift all of c out.
U32 pack(S32 a, S32 b, U32 c, const Form& form);

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

// Toward zero, to 32 bits.
template <class To, class From>
To truncated(From a) {
  using Limits = std::numeric_limits<To>;
  constexpr From above = std::is_signed_v<To> ? 0x1p31 : 0x1p32;
  if (a >= static_cast<From>(Limits::min()) && a < above) {
    return static_cast<To>(a);
  }
  if (std::isnan(a)) {
    return To{sizeof(From) == 8} << 31;
  }
  if (a > 0) {
    return Limits::max();
  }
  return Limits::min();
}

template <class From>
S32 nearest(From a) {
  return truncated<S32>(std::rint(a));
}

inline float whole_nearest(float a) { return canonical(std::rint(a)); }

template <U32 (*narrow)(U32)>
U32 narrow_two(U32 upper, U32 lower) {
  return narrow(upper) << 16 | narrow(lower);
}

}  // namespace twinptx::emulator::semantics::conversion
