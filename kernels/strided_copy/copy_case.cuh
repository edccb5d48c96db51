// The case that every form of the striding copy must pass, and its benchmark.
#pragma once

#include <twinptx/case.cuh>

// Thread t of a grid of n copies the 16-byte words t, t + n, t + 2n and so on, `repeats` times.
// The grid's size must fit 32 bits; `words` need not.
template <class Word>
using StridedCopy = void (*)(Word* to, const Word* from, std::size_t words, unsigned repeats);

template <class Word>
void check_strided_copy(twinptx::Case& c, StridedCopy<Word> kernel) {
  static_assert(sizeof(Word) == sizeof(uint4));
  constexpr unsigned blocks = 3;
  constexpr unsigned threads = 64;
  constexpr std::size_t step = std::size_t{12} * blocks * threads;
  // Nothing; a tail alone; whole steps alone; one word short of them; steps with a ragged tail.
  for (const std::size_t words : {0 * step, step / 5, 2 * step, 2 * step - 1, 3 * step + 1001}) {
    for (const unsigned repeats : {0U, 1U, 3U}) {
      // The extra step shows a write past the end.
      const auto from = c.random<uint4>(words + step);
      const auto to = c.random<uint4>(words + step);
      const auto source = from.to_host();
      auto expected = to.to_host();
      for (std::size_t i = 0; i < words && repeats > 0; ++i) {
        expected[i] = source[i];
      }
      kernel<<<blocks, threads>>>(reinterpret_cast<Word*>(to.data()),
                                  reinterpret_cast<const Word*>(from.data()), words, repeats);
      const auto name = std::to_string(words) + " words x" + std::to_string(repeats);
      c.expect(name, to, expected);
      c.output(name, to);
    }
  }
}

// Copies 1 GiB, with the grid that just fills the GPU and with one that takes a single step.
template <class Word>
void time_strided_copy(twinptx::Case& c, StridedCopy<Word> kernel) {
  constexpr std::size_t words = std::size_t{1} << 26;
  const auto from = c.random<uint4>(words);
  const auto to = c.empty<uint4>(words);
  const auto time = [&](const char* name, unsigned blocks, unsigned threads) {
    c.time(name, 2 * words * sizeof(Word), [&] {
      kernel<<<blocks, threads>>>(reinterpret_cast<Word*>(to.data()),
                                  reinterpret_cast<const Word*>(from.data()), words, 1);
    });
  };
  int multiprocessors = 0;
  c.check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  time("four blocks of 512 on each SM", 4 * multiprocessors, 512);
  time("one step for each thread", words / 12 / 256, 256);
}
