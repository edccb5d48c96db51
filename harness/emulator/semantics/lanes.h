// Lifts a scalar function to the 32 lanes of a warp.
//
// The function's signature says how slots are read and written: the result goes to slot 0 and
// parameter i comes from slot i + 1. A bool is a predicate. A last parameter that is a reference is
// the operation's `detail`.
//
// A function that is to vectorise computes both alternatives and then selects one with `?:`, as a
// branch would keep the loop scalar.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "emulator/core/operation.h"

#ifdef __x86_64__
#define TWINPTX_AVX2 gnu::target("avx2,fma")
#else
#define TWINPTX_AVX2
#endif

namespace twinptx::emulator::semantics {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;
__extension__ using U128 = unsigned __int128;
__extension__ using S128 = __int128;

// Whether to run the loops that were compiled for AVX2 and FMA.
bool use_avx2();

using Run = decltype(Operation::run);

template <class T>
inline constexpr unsigned width_of = 8 * sizeof(T);

// What one lane of a row of T occupies.
template <class T>
using Cell = std::conditional_t<sizeof(T) == 8, U64, U32>;

template <class T>
inline constexpr std::size_t words_of = width_of<Cell<T>> / 32;

// `bits` is at most 64.
constexpr U64 low_bits(unsigned bits) { return bits < 64 ? (U64{1} << bits) - 1 : ~U64{0}; }

// A predicate that is the same in every lane.
constexpr Mask in_all_lanes(bool holds) { return 0 - Mask{holds}; }

// The low `bits` of `value`, which are 1 to 64, as a number.
constexpr S64 extended(U64 value, unsigned bits, bool is_signed) {
  const U64 high = value << (64 - bits);
  if (is_signed) {
    return static_cast<S64>(high) >> (64 - bits);
  }
  return static_cast<S64>(high >> (64 - bits));
}

// A table, since testing a lane's bit then needs no variable shift, which SSE2 lacks.
alignas(64) inline constexpr auto lane_bits = [] {
  std::array<Mask, warp_size> bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    bits[lane] = Mask{1} << lane;
  }
  return bits;
}();

// T is a pointer, or a struct of at most 8 bytes.
template <class T>
U64 to_detail(const T& form) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(form);
  } else {
    static_assert(sizeof(T) <= 8);
    U64 detail = 0;
    std::memcpy(&detail, &form, sizeof form);
    return detail;
  }
}

template <class T>
[[gnu::always_inline]] inline T from_detail(U64 detail) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(detail);
  } else {
    T form;
    std::memcpy(static_cast<void*>(&form), &detail, sizeof form);
    return form;
  }
}

// One parameter's view of the frame.
template <class T>
struct Source {
  const Word* row;

  [[gnu::always_inline]] Source(const Operation& operation, const Word* frame, std::size_t slot)
      : row(frame + operation.slots[slot]) {}
  [[gnu::always_inline]] T operator[](std::size_t lane) const {
    std::conditional_t<sizeof(T) >= 4, T, Word> value;
    std::memcpy(&value, row + lane * words_of<T>, sizeof value);
    return static_cast<T>(value);
  }
};

template <>
struct Source<bool> {
  Mask bits;

  [[gnu::always_inline]] Source(const Operation& operation, const Word* frame, std::size_t slot)
      : bits(frame[operation.slots[slot]]) {}
  [[gnu::always_inline]] bool operator[](std::size_t lane) const {
    return (bits & lane_bits[lane]) != 0;
  }
};

template <class T>
struct Source<const T&> {
  T form;

  [[gnu::always_inline]] Source(const Operation& operation, const Word* /*frame*/,
                                std::size_t /*slot*/)
      : form(from_detail<T>(operation.detail)) {}
  [[gnu::always_inline]] const T& operator[](std::size_t /*lane*/) const { return form; }
};

template <class T>
[[gnu::always_inline]] inline void store_lane(Word* row, std::size_t lane, T value) {
  const std::conditional_t<sizeof(T) >= 4, T, S32> cell{value};
  std::memcpy(row + lane * words_of<T>, &cell, sizeof cell);
}

// Copies the lanes in `mask` between rows of 32-bit cells, or of 64-bit ones if `wide`.
void blend(Word* to, const Word* from, Mask mask, bool wide);
[[TWINPTX_AVX2]] void blend_avx2(Word* to, const Word* from, Mask mask, bool wide);

template <auto function, class Signature = decltype(function), class Indices = void>
struct Lift;

template <auto function, class Result, class... Parameters>
struct Lift<function, Result (*)(Parameters...), void>
    : Lift<function, Result (*)(Parameters...), std::index_sequence_for<Parameters...>> {};

template <auto function, class Result, class... Parameters, std::size_t... index>
struct Lift<function, Result (*)(Parameters...), std::index_sequence<index...>> {
  // For a function that vectorises: computes every lane, and keeps those in the mask.
  static void baseline(const Operation& operation, Word* frame, Mask mask) {
    every_lane<blend>(frame, operation.slots[0], mask, {operation, frame, index + 1}...);
  }
  [[TWINPTX_AVX2, gnu::flatten]] static void avx2(const Operation& operation, Word* frame,
                                                  Mask mask) {
    every_lane<blend_avx2>(frame, operation.slots[0], mask, {operation, frame, index + 1}...);
  }

  // For any other function: computes only the lanes in the mask.
  static void sparse(const Operation& operation, Word* frame, Mask mask) {
    some_lanes(frame, operation.slots[0], mask, {operation, frame, index + 1}...);
  }

 private:
  [[gnu::always_inline]] static void some_lanes(Word* frame, Slot destination, Mask mask,
                                                Source<Parameters>... sources) {
    for (; mask != 0; mask &= mask - 1) {
      const unsigned lane = std::countr_zero(mask);
      const Result result = function(sources[lane]...);
      if constexpr (std::is_same_v<Result, bool>) {
        write_predicate(frame, destination, Mask{1} << lane, in_all_lanes(result));
      } else {
        store_lane(frame + destination, lane, result);
      }
    }
  }

  template <auto merge>
  [[gnu::always_inline]] static void every_lane(Word* frame, Slot destination, Mask mask,
                                                Source<Parameters>... sources) {
    alignas(64) Word spare[warp_size * words_of<Result>];
    Word* const row = mask == all_lanes ? frame + destination : spare;
#ifndef __clang__
#pragma GCC ivdep  // rows are the same or disjoint
#pragma GCC unroll 4
#endif
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      store_lane(row, lane, function(sources[lane]...));
    }
    if (mask != all_lanes) {
      merge(frame + destination, spare, mask, sizeof(Result) == 8);
    }
  }
};

template <auto function>
Run vectorised() {
  if (use_avx2()) {
    return Lift<function>::avx2;
  }
  return Lift<function>::baseline;
}

template <auto function>
inline constexpr Run lane_by_lane = Lift<function>::sparse;

}  // namespace twinptx::emulator::semantics
