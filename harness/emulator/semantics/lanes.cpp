#include "emulator/semantics/lanes.h"

#include <cstdlib>

namespace twinptx::emulator {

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

namespace semantics {
namespace {

template <class T>
[[gnu::always_inline]] inline void blend_cells(Word* __restrict to, const Word* __restrict from,
                                               Mask mask) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const T old = read_lane<T>(to, 0, lane);
    const T fresh = read_lane<T>(from, 0, lane);
    store_lane(to, lane, (mask & lane_bits[lane]) != 0 ? fresh : old);
  }
}

[[gnu::always_inline]] inline void blend_row(Word* to, const Word* from, Mask mask, bool wide) {
  if (wide) {
    blend_cells<U64>(to, from, mask);
  } else {
    blend_cells<U32>(to, from, mask);
  }
}

[[TWINPTX_AVX2]] void blend_row_avx2(Word* to, const Word* from, Mask mask, bool wide) {
  blend_row(to, from, mask, wide);
}

}  // namespace

[[gnu::noinline]] void blend(Word* to, const Word* from, Mask mask, std::size_t cell_bytes) {
  if (use_avx2()) {
    blend_row_avx2(to, from, mask, cell_bytes == 8);
  } else {
    blend_row(to, from, mask, cell_bytes == 8);
  }
}

}  // namespace semantics
}  // namespace twinptx::emulator
