#include "emulator/semantics/lanes.h"

#include <cstdlib>

namespace twinptx::emulator::semantics {

bool use_avx2() {
#ifdef __x86_64__
  // The variable lets one machine test both sets of loops.
  static const bool usable = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                             std::getenv("TWINPTX_NO_AVX2") == nullptr;
  return usable;
#else
  return false;
#endif
}

namespace {

// For each word of a row, its lane's bit.
template <std::size_t words_per_lane>
alignas(64) constexpr auto word_bits = [] {
  std::array<Mask, words_per_lane * warp_size> bits{};
  for (std::size_t at = 0; at < bits.size(); ++at) {
    bits[at] = lane_bits[at / words_per_lane];
  }
  return bits;
}();

template <std::size_t words_per_lane>
[[gnu::always_inline]] inline void blend_words(Word* to, const Word* from, Mask mask) {
#ifndef __clang__
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
  for (std::size_t at = 0; at < words_per_lane * warp_size; ++at) {
    const Word kept = 0 - Word{(mask & word_bits<words_per_lane>[at]) == 0};
    to[at] = (to[at] & kept) | (from[at] & ~kept);
  }
}

}  // namespace

[[gnu::noinline]] void blend(Word* to, const Word* from, Mask mask, bool wide) {
  if (wide) {
    blend_words<2>(to, from, mask);
  } else {
    blend_words<1>(to, from, mask);
  }
}

[[TWINPTX_AVX2, gnu::noinline]] void blend_avx2(Word* to, const Word* from, Mask mask, bool wide) {
  if (wide) {
    blend_words<2>(to, from, mask);
  } else {
    blend_words<1>(to, from, mask);
  }
}

}  // namespace twinptx::emulator::semantics
