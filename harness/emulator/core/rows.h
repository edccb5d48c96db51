// How a warp's registers lie in memory.
//
// A frame is an array of 32-bit words, and a Slot is an index into it. A slot holds all 32 lanes:
//
//   predicate, carry flag   1 word    bit i is lane i
//   8, 16 or 32 bits        32 words  readers ignore the bits above their type; writers extend to
//                                     32 bits, with the sign if their type is signed
//   64 bits                 64 words  32 contiguous 64-bit values
//   128 bits                128 words two 64-bit rows, the low halves first
//
// Rows are aligned to 64 bytes. Constants and special registers are rows like any other. Two slots
// of one instruction are either the same or disjoint.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace twinptx::emulator {

using Word = std::uint32_t;
using Slot = std::uint32_t;
using Mask = std::uint32_t;  // bit i is lane i

struct SlotRange {
  Slot first = 0;
  unsigned words = 0;
};

inline constexpr unsigned warp_size = 32;
inline constexpr Mask all_lanes = ~Mask{0};
inline constexpr unsigned row_alignment_words = 16;

// T has 4 or 8 bytes.
template <class T>
T read_lane(const Word* frame, Slot slot, unsigned lane) {
  T value;
  std::memcpy(&value, frame + slot + lane * (sizeof(T) / 4), sizeof value);
  return value;
}

template <class T>
void write_lane(Word* frame, Slot slot, unsigned lane, T value) {
  std::memcpy(frame + slot + lane * (sizeof(T) / 4), &value, sizeof value);
}

// 64 bits in two neighbouring rows of 32, the low words first.
inline std::uint64_t read_pair(const Word* frame, Slot slot, unsigned lane) {
  return std::uint64_t{frame[slot + warp_size + lane]} << 32 | frame[slot + lane];
}

inline void write_pair(Word* frame, Slot slot, unsigned lane, std::uint64_t value) {
  frame[slot + lane] = static_cast<Word>(value);
  frame[slot + warp_size + lane] = static_cast<Word>(value >> 32);
}

inline void write_predicate(Word* frame, Slot slot, Mask mask, Mask value) {
  frame[slot] = (frame[slot] & ~mask) | (value & mask);
}

template <class Visit>
void for_each_lane(Mask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) {
    visit(static_cast<unsigned>(std::countr_zero(mask)));
  }
}

inline unsigned first_lane(Mask mask) { return static_cast<unsigned>(std::countr_zero(mask)); }
inline Mask lane_bit(unsigned lane) { return Mask{1} << lane; }

// The lanes in `mask` whose value in the row is `value`.
template <class T>
Mask lanes_holding(const Word* frame, Slot slot, Mask mask, T value) {
  T difference = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    difference |= read_lane<T>(frame, slot, lane) ^ value;
  }
  if (difference != 0) {
    for_each_lane(mask, [&](unsigned lane) {
      if (read_lane<T>(frame, slot, lane) != value) {
        mask &= ~lane_bit(lane);
      }
    });
  }
  return mask;
}

// Sets each lane in `mask` to value(lane).
template <class T, class Value>
[[gnu::always_inline]] inline void write_row(Word* frame, Slot slot, Mask mask,
                                             const Value& value) {
  if (mask == all_lanes) {
#ifndef __clang__
#pragma GCC ivdep  // rows are the same or disjoint
#endif
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      const auto result = static_cast<T>(+value(lane));
      std::memcpy(frame + slot + lane * (sizeof result / 4), &result, sizeof result);
    }
  } else {
    for_each_lane(
        mask, [&](unsigned lane) { write_lane(frame, slot, lane, static_cast<T>(+value(lane))); });
  }
}

inline void fill_row(Word* frame, Slot slot, Mask mask, std::uint64_t value, bool wide) {
  if (wide) {
    write_row<std::uint64_t>(frame, slot, mask, [value](unsigned) { return value; });
  } else {
    write_row<Word>(frame, slot, mask, [value](unsigned) { return value; });
  }
}

}  // namespace twinptx::emulator
