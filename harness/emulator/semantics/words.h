// Integer arithmetic on words, from which a machine builds wider and narrower numbers.
#pragma once

#include "emulator/semantics/bits.h"
#include "emulator/semantics/integer.h"
#include "emulator/semantics/move.h"
#include "emulator/semantics/word_lanes.h"

namespace twinptx::emulator::semantics::words {

using movement::Shift;

inline Pair<U64> split(U64 whole) { return {whole}; }

inline U64 joined(Pair<U64> pair) { return pair.value; }

inline U32 add_three(U32 a, U32 b, U32 c) { return a + b + c; }

// All ones for an operand that is inverted. A subtraction inverts one, and has a carry come in.
struct Inversions {
  U32 a = 0;
  U32 b = 0;
};

inline U32 add_with_carry(U32 a, U32 b, bool carry, const Inversions& inversions) {
  return (a ^ inversions.a) + (b ^ inversions.b) + U32{carry};
}

inline Flagged<U32> add_giving_carry(U32 a, U32 b) { return {a + b, a + b < a}; }

inline Flagged<U32> add_passing_carry(U32 a, U32 b, bool carry, const Inversions& inversions) {
  a ^= inversions.a;
  b ^= inversions.b;
  const U32 sum = a + b + U32{carry};
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31 != 0};
}

inline Pair<U64> add_pairs(Pair<U64> a, Pair<U64> b) {
  const auto [low, carry] = add_giving_carry(static_cast<U32>(a.value), static_cast<U32>(b.value));
  const U32 high = static_cast<U32>(a.value >> 32) + static_cast<U32>(b.value >> 32) + U32{carry};
  return {U64{high} << 32 | low};
}

// The upper word of high:low, shifted left by 1 to 31 bits.
inline U32 funnel(U32 low, U32 high, const Shift& shift) {
  return high << shift.bits | low >> (32 - shift.bits);
}

// By 0 to 31 bits, like the next three.
inline U32 shift_left(U32 a, const Shift& shift) { return a << shift.bits; }

inline S32 shift_right_signed(S32 a, const Shift& shift) { return a >> shift.bits; }

inline U32 shift_add(U32 a, U32 b, const Shift& shift) { return (a << shift.bits) + b; }

inline Flagged<U32> shift_add_giving_carry(U32 a, U32 b, const Shift& shift) {
  return add_giving_carry(a << shift.bits, b);
}

inline U32 funnel_add(U32 low, U32 high, U32 b, bool carry, const Shift& shift) {
  return funnel(low, high, shift) + b + U32{carry};
}

struct FunnelForm {
  U8 width = 32;  // the count wraps at this, or stops there
  bool wraps = false;
  bool is_signed = false;
  bool gives_upper = false;
};

// The result is the word that starts this many bits up in fill:fill:high:low:0:0.
[[gnu::always_inline]] inline U32 start_of_result(U32 count, bool leftward,
                                                  const FunnelForm& form) {
  const U32 wrapped = count & (form.width - 1U);
  const U32 bits = form.wraps ? wrapped : std::min<U32>(count, form.width);
  return (form.gives_upper ? 96U : 64U) + (leftward ? 0 - bits : bits);
}

template <bool leftward>
U32 shift_both(U32 low, U32 count, U32 high, const FunnelForm& form) {
  const U32 start = start_of_result(count, leftward, form);
  const U32 fill = form.is_signed ? static_cast<U32>(static_cast<S32>(high) >> 31) : 0;
  const auto word = [&](U32 at) {
    const U32 inner = at == 2 ? low : high;
    const U32 outer = at < 2 ? 0 : fill;
    return at - 2 < 2 ? inner : outer;
  };
  return word(start / 32) >> start % 32 | word(start / 32 + 1) << 1 << (31 - start % 32);
}

template <class T>
Pair<U64> multiply_add_wide(T a, T b, Pair<U64> c) {
  return {static_cast<U64>(integer::mul_wide(a, b)) + c.value};
}

template <class T>
U32 multiply_add_high(T a, T b, Pair<U64> c) {
  return static_cast<U32>(multiply_add_wide(a, b, c).value >> 32);
}

template <class T>
Flagged<Pair<U64>> multiply_add_passing_carry(T a, T b, Pair<U64> c, bool carry,
                                              const Inversions& inversions) {
  const auto inverted = [](U64 value, U32 by) { return value ^ (U64{by} << 32 | by); };
  const U64 x = inverted(static_cast<U64>(integer::mul_wide(a, b)), inversions.a);
  const U64 y = inverted(c.value, inversions.b);
  const U64 sum = x + y + U64{carry};
  return {{sum}, ((x & y) | ((x | y) & ~sum)) >> 63 != 0};
}

template <U32 table>
U32 logic(U32 a, U32 b, U32 c) {
  return bitwise::lop3(a, b, c, table);
}

struct TruthTable {
  U32 bits = 0;
};

inline U32 any_logic(U32 a, U32 b, U32 c, const TruthTable& table) {
  return bitwise::lop3(a, b, c, table.bits);
}

// Elements of 8, 16 or 32 bits, side by side.
struct PackedForm {
  enum class Kind : U8 { add, sub, min, max };
  Kind kind = Kind::add;
  U8 bits = 32;
  bool is_signed = false;
  bool saturates = false;
  bool relu = false;
};

inline S64 packed_element(S64 a, S64 b, const PackedForm& form) {
  switch (form.kind) {
    case PackedForm::Kind::add:
      return a + b;
    case PackedForm::Kind::sub:
      return a - b;
    case PackedForm::Kind::min:
      return std::min(a, b);
    default:
      return std::max(a, b);
  }
}

inline U32 packed(U32 a, U32 b, const PackedForm& form) {
  const auto highest = static_cast<S64>(low_bits(form.bits - form.is_signed));
  const S64 lowest = form.is_signed ? -highest - 1 : 0;
  U32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += form.bits) {
    S64 value = packed_element(extended(a >> shift, form.bits, form.is_signed),
                               extended(b >> shift, form.bits, form.is_signed), form);
    if (form.saturates) {
      value = std::clamp(value, lowest, highest);
    }
    if (form.relu) {
      value = std::max<S64>(value, 0);
    }
    result |= static_cast<U32>((static_cast<U64>(value) & low_bits(form.bits)) << shift);
  }
  return result;
}

}  // namespace twinptx::emulator::semantics::words
