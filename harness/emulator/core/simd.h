// Eight lanes in one SIMD vector, for the loops of the memory path that compilers do not vectorise
// by themselves.
#pragma once

#include <utility>

#include "emulator/core/rows.h"

// Compiles a function, and all that it calls, with and without AVX2. The loader picks one.
#if defined(__x86_64__) && !defined(__clang__)
#define TWINPTX_VECTOR_CODE [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define TWINPTX_VECTOR_CODE [[gnu::flatten]]
#endif

namespace twinptx::emulator {

using U32x8 [[gnu::vector_size(32)]] = Word;

inline constexpr unsigned vector_lanes = 8;
inline constexpr U32x8 vector_indices{0, 1, 2, 3, 4, 5, 6, 7};
inline constexpr U32x8 vector_bits{1, 2, 4, 8, 16, 32, 64, 128};

// Not memcpy, which GCC 12 may split into single bytes.
using UnalignedU32x8 [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = Word;

inline U32x8 load_u32x8(const void* from) { return *static_cast<const UnalignedU32x8*>(from); }
inline void store_u32x8(void* to, const U32x8& vector) {
  *static_cast<UnalignedU32x8*>(to) = vector;
}

// All ones in the lanes where a comparison holds.
template <class Comparison>
U32x8 where(const Comparison& comparison) {
  return reinterpret_cast<U32x8>(comparison);
}

inline Word or_of_lanes(const U32x8& vector) {
  const auto four = __builtin_shufflevector(vector, vector, 0, 1, 2, 3) |
                    __builtin_shufflevector(vector, vector, 4, 5, 6, 7);
  const auto two = four | __builtin_shufflevector(four, four, 2, 3, 0, 1);
  return two[0] | two[1];
}

// Calls visit(lane) for the first lane of each vector.
template <class Visit>
void for_each_vector(const Visit& visit) {
  [&]<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
    (visit(lane), ...);
  }(std::integer_sequence<unsigned, 0, 8, 16, 24>());
}

// The lanes in which test(lane), a comparison of the vector from there, holds.
template <class Test>
Mask lanes_where(const Test& test) {
  U32x8 lanes{};
  for_each_vector([&](unsigned lane) { lanes |= where(test(lane)) & vector_bits << lane; });
  return or_of_lanes(lanes);
}

}  // namespace twinptx::emulator
