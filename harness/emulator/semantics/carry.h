// Extended-precision arithmetic, which passes a carry flag from word to word (PTX ISA 9.7.2).
#pragma once

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics::carry {

enum class Kind : U8 { add, sub, mad_lo, mad_hi };

struct Form {
  Kind kind = Kind::add;
  bool is_signed = false;
  bool carry_in = false;
  bool carry_out = false;
};

// Slots: the result, a, b, c, and the flag, which is laid out as a predicate.
inline constexpr std::size_t flag_slot = 4;

template <class T>
U128 widened(T value, bool is_signed) {
  if (is_signed) {
    return static_cast<U128>(static_cast<std::make_signed_t<T>>(value));
  }
  return value;
}

// The sum, with the carry above it. A GPU subtracts by adding the complement, so after sub.cc its
// flag is set when there was no borrow. Only an addc that follows can tell.
template <class T>
U128 sum_with_carry(Form form, T a, T b, T c, bool flag) {
  unsigned carry = form.kind == Kind::sub;
  if (form.carry_in) {
    carry = flag;
  }
  if (form.kind == Kind::add) {
    return U128{a} + b + carry;
  }
  if (form.kind == Kind::sub) {
    return U128{a} + static_cast<T>(~b) + carry;
  }
  U128 product = widened(a, form.is_signed) * widened(b, form.is_signed);
  if (form.kind == Kind::mad_hi) {
    product >>= width_of<T>;
  }
  return U128{static_cast<T>(product)} + c + carry;
}

template <class T>
void run(const Operation& operation, Word* frame, Mask mask) {
  const auto form = from_detail<Form>(operation.detail);
  const auto& slots = operation.slots;
  Mask carries = 0;
  for_each_lane(mask, [&](unsigned lane) {
    const auto source = [&](std::size_t at) { return read_lane<T>(frame, slots[at], lane); };
    const U128 sum = sum_with_carry(form, source(1), source(2), source(3),
                                    (frame[slots[flag_slot]] >> lane & 1) != 0);
    write_lane(frame, slots[0], lane, static_cast<T>(sum));
    carries |= static_cast<Mask>(sum >> width_of<T>) << lane;
  });
  if (form.carry_out) {
    write_predicate(frame, slots[flag_slot], mask, carries);
  }
}

}  // namespace twinptx::emulator::semantics::carry
