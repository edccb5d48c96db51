// The striding copy with walking pointers and whole-word temporaries. The file that includes this
// names the kernel in WALKING_COPY.
//
// uint4 is a struct, so each assignment is a 16-byte memcpy, and clang 22 leaves all twelve
// temporaries in local memory: a 192-byte frame, of which ptxas says "0 bytes spill". Defining
// STRIDED_COPY_INT128 makes the word a scalar, and the frame is gone.
#pragma once

#include <cstddef>

#ifdef STRIDED_COPY_INT128
using Word = __int128;
#else
using Word = uint4;
#endif
// NOLINTNEXTLINE(misc-definitions-in-headers): each source gives it another name
__global__ void WALKING_COPY(Word* to, const Word* from, std::size_t words, unsigned repeats) {
  const unsigned stride = gridDim.x * blockDim.x;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned pass = 0; pass < repeats; ++pass) {
    const Word* reader = from + thread;
    Word* writer = to + thread;
    std::size_t next = thread;
    // Twelve loads are in flight before the first store has to wait for one.
    for (; next + std::size_t{11} * stride < words; next += std::size_t{12} * stride) {
      // clang-format off
      Word word_0 = *reader; reader += stride;
      Word word_1 = *reader; reader += stride;
      Word word_2 = *reader; reader += stride;
      Word word_3 = *reader; reader += stride;
      Word word_4 = *reader; reader += stride;
      Word word_5 = *reader; reader += stride;
      Word word_6 = *reader; reader += stride;
      Word word_7 = *reader; reader += stride;
      Word word_8 = *reader; reader += stride;
      Word word_9 = *reader; reader += stride;
      Word word_10 = *reader; reader += stride;
      Word word_11 = *reader; reader += stride;

      *writer = word_0; writer += stride;
      *writer = word_1; writer += stride;
      *writer = word_2; writer += stride;
      *writer = word_3; writer += stride;
      *writer = word_4; writer += stride;
      *writer = word_5; writer += stride;
      *writer = word_6; writer += stride;
      *writer = word_7; writer += stride;
      *writer = word_8; writer += stride;
      *writer = word_9; writer += stride;
      *writer = word_10; writer += stride;
      *writer = word_11; writer += stride;
      // clang-format on
    }
    for (; next < words; next += stride, reader += stride, writer += stride) {
      *writer = *reader;
    }
  }
}
