// Logic, shifts, bit fields and byte permutations (PTX ISA 9.7.1, 9.7.8 and 9.7.9).
#pragma once

#include <algorithm>

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::bitwise {

template <class T>
T bit_and(T a, T b) {
  return a & b;
}
template <class T>
T bit_or(T a, T b) {
  return a | b;
}
template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}
template <class T>
T bit_not(T a) {
  return static_cast<T>(~a);
}
template <class T>
T cnot(T a) {
  return a == 0;
}
template <class T>
U32 popc(T a) {
  return std::popcount(a);
}
template <class T>
U32 clz(T a) {
  return std::countl_zero(a);
}

template <class T>
T shl(T a, U32 b) {
  const auto shifted = static_cast<T>(Cell<T>{a} << (Cell<T>{b} & (width_of<T> - 1)));
  return b < width_of<T> ? shifted : 0;
}

template <class T>
T shr(T a, U32 b) {
  const auto shifted = static_cast<T>(a >> Cell<T>{std::min(b, width_of<T> - 1)});
  return std::is_signed_v<T> || b < width_of<T> ? shifted : 0;
}

template <bool clamp>
U32 shift_count(U32 bits) {
  if constexpr (clamp) {
    return std::min(bits, 32U);
  } else {
    return bits & 31;
  }
}

template <bool clamp>
U32 funnel_left(U32 a, U32 b, U32 c) {
  return shl(b, shift_count<clamp>(c)) | shr(a, 32 - shift_count<clamp>(c));
}

template <bool clamp>
U32 funnel_right(U32 a, U32 b, U32 c) {
  return shl(b, 32 - shift_count<clamp>(c)) | shr(a, shift_count<clamp>(c));
}

template <class T>
T brev(T a) {
  U64 bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return static_cast<T>(bits >> (64 - width_of<T>));
}

// The highest bit that differs from the sign.
template <class T, bool shift_amount>
U32 bfind(T a) {
  auto bits = static_cast<Cell<T>>(a);
  if (std::cmp_less(a, 0)) {
    bits = ~bits;
  }
  if (bits == 0) {
    return ~U32{0};
  }
  if (shift_amount) {
    return clz(bits);
  }
  return width_of<T> - 1 - clz(bits);
}

// The ISA reads only the low byte of a position or length. For 64 bits a GPU reads all of it.
template <class T>
U32 field_operand(U32 value) {
  if (sizeof(T) < 8) {
    value &= 0xff;
  }
  return std::min(value, width_of<T>);
}

template <class T>
T bfe(T a, U32 position, U32 length) {
  const U32 bits = field_operand<T>(length);
  if (bits == 0) {
    return 0;
  }
  const T shifted = shr(a, field_operand<T>(position));
  return static_cast<T>(extended(shifted, bits, std::is_signed_v<T>));
}

template <class T>
T bfi(T a, T b, U32 position, U32 length) {
  const U32 first = field_operand<T>(position);
  const T field = shl(static_cast<T>(low_bits(field_operand<T>(length))), first);
  return (b & ~field) | (shl(a, first) & field);
}

template <bool clamp>
U32 bmsk(U32 position, U32 length) {
  return shl(static_cast<U32>(low_bits(shift_count<clamp>(length))), shift_count<clamp>(position));
}

template <class T, bool clamp>
T szext(T a, U32 bits) {
  return bfe(a, 0, shift_count<clamp>(bits));
}

// The position of the set bit that is number `offset`, counting up or down from `base`.
inline U32 fns(U32 mask, U32 base, S32 offset) {
  constexpr U32 not_found = ~U32{0};
  if (offset == 0 && (shr(mask, base) & 1) == 0) {
    return not_found;
  }
  if (offset == 0) {
    return base;
  }
  const int step = offset > 0 ? 1 : -1;
  for (U32 at = base; at < 32; at += step) {
    if ((mask >> at & 1) != 0) {
      offset -= step;
    }
    if (offset == 0) {
      return at;
    }
  }
  return not_found;
}

// Each digit of `selectors` picks a byte of b:a, or with its highest bit set that byte's sign.
inline U32 prmt(U32 a, U32 b, U32 selectors) {
  const auto byte = [&](unsigned at) {
    const U32 selector = selectors >> (4 * at);
    const U32 word = (selector & 4) != 0 ? b : a;
    const U32 chosen = word >> (8 * (selector & 3));
    const U32 sign = 0 - (chosen >> 7 & 1);
    return ((selector & 8) != 0 ? sign : chosen) & 0xff;
  };
  return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

// `selectors` holds those of the default mode for each value of c, with that for 0 lowest.
template <U64 selectors>
U32 prmt_mode(U32 a, U32 b, U32 c) {
  return prmt(a, b, static_cast<U32>(selectors >> (16 * (c & 3))));
}

inline constexpr U64 forward_4 = 0x6543'5432'4321'3210;
inline constexpr U64 backward_4 = 0x0123'7012'6701'5670;
inline constexpr U64 replicate_8 = 0x3333'2222'1111'0000;
inline constexpr U64 clamp_left = 0x3333'3222'3211'3210;
inline constexpr U64 clamp_right = 0x3210'2210'1110'0000;
inline constexpr U64 replicate_16 = 0x3232'1010'3232'1010;

inline U32 lop3(U32 a, U32 b, U32 c, U32 table) {
  const auto entry = [&](unsigned at) { return 0 - (table >> at & 1); };
  const auto choose = [](U32 by, U32 one, U32 zero) { return (by & one) | (~by & zero); };
  return choose(a, choose(b, choose(c, entry(7), entry(6)), choose(c, entry(5), entry(4))),
                choose(b, choose(c, entry(3), entry(2)), choose(c, entry(1), entry(0))));
}

// Also sets p to `combine` of q and of whether the result is not 0. The list holds p and q.
template <Mask (*combine)(Mask, Mask)>
void run_lop3_with_predicate(const Operation& operation, Word* frame, Mask mask) {
  lane_by_lane<lop3>(operation, frame, mask);
  Mask nonzero = 0;
  for_each_lane(mask, [&](unsigned lane) {
    if (read_lane<U32>(frame, operation.slots[0], lane) != 0) {
      nonzero |= lane_bits[lane];
    }
  });
  const Mask q = frame[operation.list[1]];
  write_predicate(frame, operation.list[0], mask, combine(nonzero, q));
}

// A predicate is one word, so one call of `function` serves all lanes.
template <auto function>
void run_on_predicates(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  if constexpr (std::is_invocable_v<decltype(function), Mask>) {
    write_predicate(frame, slots[0], mask, function(frame[slots[1]]));
  } else {
    write_predicate(frame, slots[0], mask, function(frame[slots[1]], frame[slots[2]]));
  }
}

inline Mask identity(Mask a) { return a; }

}  // namespace twinptx::emulator::semantics::bitwise
