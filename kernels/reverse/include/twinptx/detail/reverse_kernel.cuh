// The kernel behind twinptx::reverse. Each block exchanges two tiles, as reverse_plan.h lays out.
//
// Vectors are copied lane by lane, which both compilers merge into one access. clang treats a
// struct's assignment as a memcpy, and may split it or route it through local memory.
#pragma once

#include <cuda_runtime.h>
#include <twinptx/detail/reverse_plan.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace twinptx::detail {

template <class Word>
__device__ __forceinline__ void copy_word(Word& to, const Word& from) {
  to = from;
}

__device__ __forceinline__ void copy_word(uint4& to, const uint4& from) {
  const unsigned x = from.x;
  const unsigned y = from.y;
  const unsigned z = from.z;
  const unsigned w = from.w;
  to.x = x;
  to.y = y;
  to.z = z;
  to.w = w;
}

// Byte i of the result is byte i ^ mask of the word.
__device__ __forceinline__ unsigned flip_bytes(unsigned word, unsigned mask) {
  return __byte_perm(word, 0, 0x3210 ^ (mask & 3) * 0x1111);
}

__device__ __forceinline__ uint4 flip_bytes(const uint4& word, unsigned mask) {
  const unsigned low = 0x3210 ^ (mask & 7) * 0x1111;
  const unsigned high = low ^ 0x4444;
  const unsigned x = __byte_perm(word.x, word.y, low);
  const unsigned y = __byte_perm(word.x, word.y, high);
  const unsigned z = __byte_perm(word.z, word.w, low);
  const unsigned w = __byte_perm(word.z, word.w, high);
  const bool halves = (mask & 8) != 0;
  return {halves ? z : x, halves ? w : y, halves ? x : z, halves ? y : w};
}

// Returns n % divisor, and leaves n / divisor in n.
__device__ __forceinline__ unsigned take_digit(unsigned& n, const Divisor& divisor) {
  const unsigned whole = n;
  n = __umulhi(2 * n, divisor.multiplier) >> divisor.shift;
  return whole - n * divisor.value;
}

// A block's two tiles, in words. They may meet in the middle slice of a row, and then the second
// leaves its first `overlap` words to the first.
struct TilePair {
  std::int64_t start[2];
  std::int64_t source[2];
  int words;
  int overlap;
};

__device__ __forceinline__ TilePair tiles_of_block(const Tiling& tiling) {
  unsigned rest = blockIdx.x;
  const auto offset = std::int64_t{take_digit(rest, tiling.chunks)} * tiling.chunk_words;
  const auto first = std::int64_t{take_digit(rest, tiling.steps)} * tiling.slices_per_step;
  const unsigned row = rest;
  take_digit(rest, tiling.rows_between);
  const unsigned rows_to_go =
      tiling.rows_reversed.value - 1 - 2 * take_digit(rest, tiling.rows_reversed);
  const unsigned mirror_row = row + rows_to_go * tiling.rows_between.value;

  const auto at_most = [](std::int64_t a, int b) { return a < b ? static_cast<int>(a) : b; };
  const int width = at_most(tiling.slice_words - offset, tiling.chunk_words);
  int slices = at_most(tiling.front_slices - first, tiling.slices_per_step);
  // Two rows that mirror each other both reach their middle slices. The earlier one takes them.
  const bool has_middle = 2 * (first + slices) > tiling.slices;
  slices -= has_middle && row > mirror_row ? 1 : 0;

  const auto front = (row * tiling.slices + first) * tiling.slice_words + offset;
  const auto back =
      ((mirror_row + 1) * tiling.slices - first - slices) * tiling.slice_words + offset;
  return {{front, back},
          {tiling.crossed ? back : front, tiling.crossed ? front : back},
          slices * width,
          has_middle && row == mirror_row ? width : 0};
}

// Where in shared memory the `Count` words from each of `places` on are found.
template <int Places, int Count>
__device__ __forceinline__ void find_sources(const Shuffle& shuffle, unsigned origin,
                                             const int (&places)[Places],
                                             unsigned (&sources)[Places][Count]) {
#pragma unroll
  for (int i = 0; i < Places * Count; ++i) {
    sources[i / Count][i % Count] = origin + shuffle.slope * (places[i / Count] + i % Count);
  }
#pragma unroll
  for (int t = 0; t < Shuffle::max_terms; ++t) {
    if (t >= shuffle.term_count) {
      break;
    }
    const Shuffle::Term term = shuffle.terms[t];
#pragma unroll
    for (int i = 0; i < Places * Count; ++i) {
      // 2^23 + n, as a float, has the bits float_bias + n.
      const float place = __uint_as_float(float_bias + places[i / Count]) - (0x1p23f - i % Count);
      const unsigned quotient = __float_as_uint(__fmaf_rd(place, term.inverse, 0x1p23f));
      sources[i / Count][i % Count] += term.weight * quotient;
    }
  }
}

// A run of words as a head, a body of aligned `Wide` values, and a tail. The ends are moved word by
// word: the rest of their `Wide` belongs to another block, or to no array at all.
template <class Word, class Wide, unsigned Alignment = sizeof(Wide)>
struct Stretch {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the two may be one type
  static constexpr int per_wide = sizeof(Wide) / sizeof(Word);

  __device__ Stretch(const Word* start, int words)
      : head(min(words, static_cast<int>(-reinterpret_cast<std::uintptr_t>(start) % Alignment /
                                         sizeof(Word)))),
        body(static_cast<unsigned>(words - head) / per_wide) {}

  // The head's and the tail's words, one to a thread. Other threads get a place past the end.
  [[nodiscard]] __device__ int own_end() const {
    const int thread = static_cast<int>(threadIdx.x);
    return thread < head ? thread : thread + body * per_wide;
  }

  int head;
  int body;
};

// A warp takes `Turns` runs of 32 values, one after another. This is the thread's first value.
template <int Turns>
__device__ __forceinline__ int first_value() {
  return static_cast<int>(threadIdx.x / 32 * 32 * Turns + threadIdx.x % 32);
}

__device__ __forceinline__ uint4* staging_area() {
  extern __shared__ uint4 twinptx_staging_area[];
  return twinptx_staging_area;
}

template <class Word>
__device__ __forceinline__ const Word& staged(unsigned byte) {
  return *reinterpret_cast<const Word*>(reinterpret_cast<const char*>(staging_area()) + byte);
}

// Holds one thread's share of a tile on its way to shared memory.
template <class Word, int ThreadBytes>
class Loader {
 public:
  __device__ Loader(const Word* tile, int words) : stretch_(tile, words), words_(words) {
    const auto* body = reinterpret_cast<const uint4*>(tile + stretch_.head) + first_value<turns>();
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (has_turn(turn)) {
        copy_word(body_[turn], body[std::ptrdiff_t{32} * turn]);
      }
    }
    if (has_end()) {
      copy_word(end_, tile[stretch_.own_end()]);
    }
  }

  // Takes the room for a tile and one more vector. Returns the byte at which the tile starts.
  __device__ unsigned stage(unsigned first_vector) const {
    uint4* const area = staging_area() + first_vector;
    Word* const tile = reinterpret_cast<Word*>(area + 1) - stretch_.head;
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      if (has_turn(turn)) {
        copy_word(area[1 + first_value<turns>() + 32 * turn], body_[turn]);
      }
    }
    if (has_end()) {
      copy_word(tile[stretch_.own_end()], end_);
    }
    return 16 * (first_vector + 1) - stretch_.head * unsigned{sizeof(Word)};
  }

 private:
  static constexpr int turns = ThreadBytes / 16;

  [[nodiscard]] __device__ bool has_turn(int turn) const {
    return first_value<turns>() + 32 * turn < stretch_.body;
  }
  [[nodiscard]] __device__ bool has_end() const {
    return sizeof(Word) < 16 && stretch_.own_end() < words_;
  }

  Stretch<Word, uint4> stretch_;
  int words_;
  uint4 body_[turns] = {};
  Word end_ = {};
};

// The words at `sources` as one value.
template <class Word, int Count>
__device__ __forceinline__ auto gather(const unsigned (&sources)[Count], unsigned byte_mask) {
  if constexpr (sizeof(Word) == 1) {
    const auto pair = [&](int i) {
      return __byte_perm(staged<Word>(sources[i]), staged<Word>(sources[i + 1]), 0x40);
    };
    return __byte_perm(pair(0), pair(2), 0x5410);
  } else if constexpr (sizeof(Word) == 2) {
    return __byte_perm(staged<Word>(sources[0]), staged<Word>(sources[1]),
                       0x5410 ^ byte_mask * 0x1111);
  } else {
    return flip_bytes(staged<Word>(sources[0]), byte_mask);
  }
}

// Writes the words [first, words) of a tile. Its source is staged from byte `source_start` on.
template <int ThreadBytes, class Word>
__device__ __forceinline__ void write_tile(const Shuffle& shuffle, unsigned source_start,
                                           Word* tile, int first, int words) {
  using Wide = std::conditional_t<sizeof(Word) < 4, unsigned, Word>;
  // The body starts on a 32-byte sector, so that a warp writes whole ones.
  using Stores = Stretch<Word, Wide, sizeof(Word) < 16 ? 32 : 16>;
  constexpr int turns = ThreadBytes / sizeof(Wide);
  constexpr int batch = turns < 8 / Stores::per_wide ? turns : 8 / Stores::per_wide;  // 8 words
  static_assert(turns % batch == 0);
  const unsigned origin = source_start + shuffle.origin + shuffle.origin_per_word * words;
  const Stores stretch(tile + first, words - first);
  auto* const body = reinterpret_cast<Wide*>(tile + first + stretch.head);
  const int end = min(stretch.body, first_value<turns>() + 32 * turns);
#pragma unroll 1
  for (int value = first_value<turns>(); value < end; value += 32 * batch) {
    int places[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      // Past the end a thread gathers the last value again: that is cheaper than a branch.
      places[i] = first + stretch.head + min(value + 32 * i, stretch.body - 1) * Stores::per_wide;
    }
    unsigned sources[batch][Stores::per_wide];
    find_sources(shuffle, origin, places, sources);
    Wide values[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      copy_word(values[i], gather<Word>(sources[i], shuffle.byte_mask));
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (value + 32 * i < end) {
        copy_word((body + value)[32 * i], values[i]);
      }
    }
  }
  if constexpr (sizeof(Word) < 16) {
    if (const int place[] = {first + stretch.own_end()}; place[0] < words) {
      unsigned source[1][1];
      find_sources(shuffle, origin, place, source);
      tile[place[0]] = static_cast<Word>(flip_bytes(staged<Word>(source[0][0]), shuffle.byte_mask));
    }
  }
}

inline constexpr int max_block_warps = 5;
// This allows 40 registers, and holds both compilers to that; with 32, nvcc 13.0 spills. A
// multiprocessor of sm_75 has no room for 9 blocks.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr int resident_blocks = 6;
#else
inline constexpr int resident_blocks = 9;
#endif

// A block has a thread for every `ThreadBytes` of a tile, and at least two warps for the ends.
template <class Word, int ThreadBytes>
__global__ void __launch_bounds__(32 * max_block_warps, resident_blocks)
    reverse_tiles(const Word* in, Word* out, Plan plan) {
  const TilePair pair = tiles_of_block(plan.tiling);
  const Loader<Word, ThreadBytes> first(in + pair.source[0], pair.words);
  const Loader<Word, ThreadBytes> second(in + pair.source[1], pair.words);
  const unsigned for_first = first.stage(0);
  const unsigned for_second = second.stage(1 + blockDim.x * (ThreadBytes / 16));
  __syncthreads();
  write_tile<ThreadBytes>(plan.shuffle, for_first, out + pair.start[0], 0, pair.words);
  write_tile<ThreadBytes>(plan.shuffle, for_second, out + pair.start[1], pair.overlap, pair.words);
}

}  // namespace twinptx::detail
