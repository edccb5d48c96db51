// Eight lanes in one vector, for the loops of the memory path that compilers do not vectorise
// by themselves.
#pragma once

#include <utility>

#include "emulator/rows.h"

// Compiles a function, and all that it calls, with and without AVX2. The loader picks one.
#if defined(__x86_64__) && !defined(__clang__)
#define TWINPTX_VECTOR_CODE [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define TWINPTX_VECTOR_CODE [[gnu::flatten]]
#endif

namespace twinptx::emulator {

using Octet [[gnu::vector_size(32)]] = Word;

inline constexpr unsigned octet_lanes = 8;
inline constexpr Octet octet_indices{0, 1, 2, 3, 4, 5, 6, 7};
inline constexpr Octet octet_bits{1, 2, 4, 8, 16, 32, 64, 128};

// Not memcpy, which GCC 12 may split into single bytes.
using UnalignedOctet [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = Word;

inline Octet load_octet(const void* from) { return *static_cast<const UnalignedOctet*>(from); }
inline void store_octet(void* to, const Octet& octet) { *static_cast<UnalignedOctet*>(to) = octet; }

// All ones in the lanes where a comparison holds.
template <class Comparison>
Octet where(const Comparison& comparison) {
  return reinterpret_cast<Octet>(comparison);
}

inline Word or_of_lanes(const Octet& octet) {
  const auto four = __builtin_shufflevector(octet, octet, 0, 1, 2, 3) |
                    __builtin_shufflevector(octet, octet, 4, 5, 6, 7);
  const auto two = four | __builtin_shufflevector(four, four, 2, 3, 0, 1);
  return two[0] | two[1];
}

// Calls visit(lane) for the first lane of each octet.
template <class Visit>
void for_each_octet(const Visit& visit) {
  [&]<unsigned... lane>(std::integer_sequence<unsigned, lane...>) {
    (visit(lane), ...);
  }(std::integer_sequence<unsigned, 0, 8, 16, 24>());
}

// The lanes in which test(lane), a comparison of the octet from there, holds.
template <class Test>
Mask lanes_where(const Test& test) {
  Octet lanes{};
  for_each_octet([&](unsigned lane) { lanes |= where(test(lane)) & octet_bits << lane; });
  return or_of_lanes(lanes);
}

}  // namespace twinptx::emulator
