// Lifts functions to a warp whose registers all have 32 bits, as those of machine code do. It adds
// two kinds of value to lanes.h.
#pragma once

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {

// 64 bits in two neighbouring rows, the low words first.
template <class T>
struct Pair {
  T value;
};

// A result with a predicate, which goes to `flag_slot`.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

inline constexpr std::size_t flag_slot = 5;

template <class T>
struct Source<Pair<T>> {
  const Word* row;
  [[gnu::always_inline]] Source(const Operation& operation, const Word* frame, std::size_t slot)
      : row(frame + operation.slots[slot]) {}
  [[gnu::always_inline]] Pair<T> operator[](std::size_t lane) const {
    return {std::bit_cast<T>(U64{row[warp_size + lane]} << 32 | row[lane])};
  }
};

// One result's view of its rows. `store` returns the lane's bit of the flag.
template <class T>
struct Destination {
  static constexpr std::size_t rows = 1;
  static constexpr bool has_flag = false;
  [[gnu::always_inline]] static Mask store(Word* row, std::size_t lane, T result) {
    row[lane] = std::bit_cast<Word>(result);
    return 0;
  }
};

template <class T>
struct Destination<Pair<T>> {
  static constexpr std::size_t rows = 2;
  static constexpr bool has_flag = false;
  [[gnu::always_inline]] static Mask store(Word* row, std::size_t lane, Pair<T> result) {
    const auto bits = std::bit_cast<U64>(result.value);
    row[lane] = static_cast<Word>(bits);
    row[warp_size + lane] = static_cast<Word>(bits >> 32);
    return 0;
  }
};

template <class T>
struct Destination<Flagged<T>> {
  static constexpr std::size_t rows = Destination<T>::rows;
  static constexpr bool has_flag = true;
  [[gnu::always_inline]] static Mask store(Word* row, std::size_t lane, Flagged<T> result) {
    Destination<T>::store(row, lane, result.value);
    return lane_bits[lane] & in_all_lanes(result.flag);
  }
};

template <auto function, class Signature = decltype(function), class Indices = void>
struct WordLift;

template <auto function, class Result, class... Parameters>
struct WordLift<function, Result (*)(Parameters...), void>
    : WordLift<function, Result (*)(Parameters...), std::index_sequence_for<Parameters...>> {};

template <auto function, class Result, class... Parameters, std::size_t... index>
struct WordLift<function, Result (*)(Parameters...), std::index_sequence<index...>> {
  static void baseline(const Operation& operation, Word* frame, Mask mask) {
    every_lane<blend>(operation, frame, mask, {operation, frame, index + 1}...);
  }

  [[TWINPTX_AVX2, gnu::flatten]] static void avx2(const Operation& operation, Word* frame,
                                                  Mask mask) {
    every_lane<blend_avx2>(operation, frame, mask, {operation, frame, index + 1}...);
  }

  static void sparse(const Operation& operation, Word* frame, Mask mask) {
    some_lanes(operation, frame, mask, {operation, frame, index + 1}...);
  }

 private:
  using To = Destination<Result>;

  [[gnu::always_inline]] static void some_lanes(const Operation& operation, Word* frame, Mask mask,
                                                Source<Parameters>... sources) {
    Mask flags = 0;
    for_each_lane(mask, [&](unsigned lane) {
      flags |= To::store(frame + operation.slots[0], lane, function(sources[lane]...));
    });
    if constexpr (To::has_flag) {
      write_predicate(frame, operation.slots[flag_slot], mask, flags);
    }
  }

  template <auto merge>
  [[gnu::always_inline]] static void every_lane(const Operation& operation, Word* frame, Mask mask,
                                                Source<Parameters>... sources) {
    alignas(64) Word spare[warp_size * To::rows];
    Word* const destination = frame + operation.slots[0];
    Word* const row = mask == all_lanes ? destination : spare;
    Mask flags = 0;
#ifndef __clang__
#pragma GCC ivdep  // a lane reads and writes only its own column
#pragma GCC unroll 4
#endif
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      flags |= To::store(row, lane, function(sources[lane]...));
    }
    for (std::size_t at = 0; mask != all_lanes && at < To::rows; ++at) {
      merge(destination + at * warp_size, spare + at * warp_size, mask, false);
    }
    if constexpr (To::has_flag) {
      write_predicate(frame, operation.slots[flag_slot], mask, flags);
    }
  }
};

template <auto function>
Run vectorised_words() {
  if (use_avx2()) {
    return WordLift<function>::avx2;
  }
  return WordLift<function>::baseline;
}

template <auto function>
inline constexpr Run word_by_word = WordLift<function>::sparse;

}  // namespace twinptx::emulator::semantics
