// Copies, selections, and the packing of parts into a wider register (PTX ISA 9.7.6 and 9.7.9).
#pragma once

#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics::movement {

struct Shift {
  U32 bits = 0;
};

template <class Whole, class Part>
Part part_of(Whole whole, const Shift& shift) {
  return static_cast<Part>(whole >> shift.bits);
}

// A shift by 0. GCC 12 turns a plain copy into 16-byte moves, which stall the next 32-byte load.
template <class T>
Run copy() {
  return vectorised<part_of<T, T>>();
}

template <class T>
T select(T a, T b, bool c) {
  return c ? a : b;
}
template <class T, class Sign, bool ftz>
T select_by_sign(T a, T b, Sign c) {
  return select(a, b, flushed<ftz>(c) >= 0);
}

template <class Whole, class Part>
Whole pack_two(Part a, Part b) {
  return static_cast<Whole>(a | Cell<Whole>{b} << width_of<Part>);
}

template <class Whole, class Part>
Whole pack_four(Part a, Part b, Part c, Part d) {
  return pack_two<Whole>(a, b) | pack_two<Whole>(c, d) << 2 * width_of<Part>;
}

// Slot 0 is the whole, here and below.
template <class Whole, class Part>
void run_unpack(const Operation& operation, Word* frame, Mask mask) {
  const Run run = vectorised<part_of<Whole, Part>>();
  for (U32 at = 0; at < sizeof(Whole) / sizeof(Part); ++at) {
    run({.slots = {operation.slots[1 + at], operation.slots[0]},
         .detail = to_detail(Shift{at * width_of<Part>})},
        frame, mask);
  }
}

inline constexpr Slot upper_row = 2 * warp_size;

// A 128-bit register is two 64-bit rows. `detail` is the run for one of them.
template <std::size_t parts_per_row, bool unpack>
void run_on_both_rows(const Operation& operation, Word* frame, Mask mask) {
  for (Slot row = 0; row < 2; ++row) {
    Operation half{.slots = {operation.slots[0] + row * upper_row,
                             operation.slots[1 + row * parts_per_row],
                             operation.slots[2 + row * parts_per_row]}};
    if (parts_per_row == 1 && unpack) {
      std::swap(half.slots[0], half.slots[1]);
    }
    from_detail<Run>(operation.detail)(half, frame, mask);
  }
}

inline void run_copy_128(const Operation& operation, Word* frame, Mask mask) {
  for (const Slot row : {Slot{0}, upper_row}) {
    copy<U64>()({.slots = {operation.slots[0] + row, operation.slots[1] + row}}, frame, mask);
  }
}

}  // namespace twinptx::emulator::semantics::movement
