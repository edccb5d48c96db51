// The striding copy that stays in registers under every compiler: indexed accesses, and words
// copied element by element.

#include "copy_case.cuh"

namespace {

constexpr int words_in_flight = 12;

// Four scalar copies, which both compilers merge into one 16-byte access. `to = from` would be a
// memcpy of a struct, which clang 22 may split in halves or route through local memory.
__device__ void copy_word(uint4& to, const uint4& from) {
  const unsigned x = from.x;
  const unsigned y = from.y;
  const unsigned z = from.z;
  const unsigned w = from.w;
  to.x = x;
  to.y = y;
  to.z = z;
  to.w = w;
}

}  // namespace

__global__ void strided_copy_fixed(uint4* to, const uint4* from, std::size_t words,
                                   unsigned repeats) {
  const unsigned stride = gridDim.x * blockDim.x;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned pass = 0; pass < repeats; ++pass) {
    std::size_t next = thread;
    while (next + std::size_t{words_in_flight - 1} * stride < words) {
      uint4 held[words_in_flight];
      std::size_t ahead = next;
#pragma unroll
      for (uint4& word : held) {
        copy_word(word, from[ahead]);
        ahead += stride;
      }
#pragma unroll
      for (const uint4& word : held) {
        copy_word(to[next], word);
        next += stride;
      }
    }
    for (; next < words; next += stride) {
      copy_word(to[next], from[next]);
    }
  }
}

TWINPTX_CASE(strided_copy_fixed, c) { check_strided_copy(c, strided_copy_fixed); }

TWINPTX_BENCHMARK(strided_copy_fixed_1_gib, c) { time_strided_copy(c, strided_copy_fixed); }
