// Cuts a reversal into the work of blocks. Host code; docs/kernels.md explains the method.
//
// A block owns two tiles of equal length that are each other's mirror image. It reads both before
// it writes either, and no other block touches them, so one kernel serves in and out of place.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

namespace twinptx::detail {

// An array as five nested axes, innermost first, of which 1 and 3 are reversed. Neighbouring axes
// that are both kept or both reversed act as one, and an element's bytes are a kept axis.
using Levels = std::array<std::int64_t, 5>;

constexpr bool is_reversed(int level) { return level % 2 == 1; }

// The same array in words. Reversing an axis of extent 2 flips one bit of the address, so factors
// of two move into the word: its byte i comes from byte i ^ byte_mask.
struct Words {
  Levels levels;
  int bytes = 1;
  unsigned byte_mask = 0;
};

// `limit` is a power of two.
inline Words widest_words(const Levels& levels, int limit) {
  Words words{levels};
  for (int level = 0; level < 5 && (level == 0 || words.levels[level - 1] == 1); ++level) {
    for (; words.bytes < limit && words.levels[level] % 2 == 0; words.bytes *= 2) {
      words.levels[level] /= 2;
      words.byte_mask |= is_reversed(level) ? words.bytes : 0;
    }
  }
  return words;
}

// Division by a multiplication. With s = ceil(log2 d) and m = ceil(2^(31+s) / d), n / d equals
// (n * m) >> (31 + s) for every n below 2^31.
struct Divisor {
  unsigned value;
  unsigned multiplier;
  unsigned shift;
};

inline std::int64_t divide_up(std::int64_t n, std::int64_t d) { return (n + d - 1) / d; }

inline Divisor divisor_of(std::int64_t value) {
  unsigned shift = 0;
  while ((std::int64_t{1} << shift) < value) {
    ++shift;
  }
  const auto multiplier = divide_up(std::int64_t{1} << (31 + shift), value);
  return {static_cast<unsigned>(value), static_cast<unsigned>(multiplier), shift};
}

// The bits of the float 2^23. Adding 2^23 to a quotient and rounding down leaves its whole part in
// the low bits, in one instruction that is faster than an integer's high product.
inline constexpr unsigned float_bias = 0x4b000000;

// Word i of a tile comes from this byte of its source tile, modulo 2^32:
//
//   origin + origin_per_word * (words in the tile) + slope * i
//          + the sum of weight * (float_bias + i / stride)
//
// with a term wherever a kept and a reversed level meet inside the tile.
struct Shuffle {
  struct Term {
    float inverse;  // just above 1 / stride: the quotient is exact for i below 2^22
    int weight;
  };
  static constexpr int max_terms = 4;

  unsigned origin = 0;
  int origin_per_word = 0;
  int slope = 0;
  int term_count = 0;
  Term terms[max_terms] = {};
  unsigned byte_mask = 0;
};

inline void add_term(Shuffle& shuffle, int stride, int weight) {
  if (stride == 1) {
    shuffle.slope += weight;
  } else if (weight != 0) {
    const float inverse = std::nextafter(1.0f / static_cast<float>(stride), 1.0f);
    shuffle.terms[shuffle.term_count++] = {inverse, weight};
    shuffle.origin -= float_bias * weight;
  }
}

// Reversing n slices of s words moves word i by s * (n - 1 - 2 * (i / s - n * (i / (n * s)))).
// `split` is the level along which tiles are cut, so there n * s is the tile.
inline Shuffle shuffle_of(const Words& words, int split) {
  Shuffle shuffle;
  shuffle.byte_mask = words.byte_mask;
  shuffle.slope = words.bytes;
  shuffle.origin_per_word = is_reversed(split) ? words.bytes : 0;
  int stride = 1;
  int weight = 0;
  for (int level = 1; level <= split; ++level) {
    stride *= static_cast<int>(words.levels[level - 1]);
    const int step = is_reversed(level) ? -stride * words.bytes : stride * words.bytes;
    shuffle.origin += step;
    weight += 2 * step;
    // A level of extent 1 has the stride of the next, and their terms cancel.
    if (level == split || words.levels[level] > 1) {
      add_term(shuffle, stride, std::exchange(weight, 0));
    }
  }
  return shuffle;
}

// The array as rows of `slices` slices. A tile is several whole slices from the front half of a
// row, or one chunk of a long slice; its partner lies as far from the end of the mirrored row.
// Blocks are numbered [row][step][chunk].
struct Tiling {
  std::int64_t slice_words;
  std::int64_t slices;
  std::int64_t front_slices;  // half of them, with the middle one if it has to be written
  int slices_per_step;
  int chunk_words;
  Divisor chunks;
  Divisor steps;
  Divisor rows_between;  // rows are numbered [kept][reversed][between]
  Divisor rows_reversed;
  bool crossed;  // false if nothing is reversed beyond a tile, so that each is its own source
  unsigned blocks;

  [[nodiscard]] int tile_words() const { return slices_per_step * chunk_words; }
};

struct Plan {
  Tiling tiling;
  Shuffle shuffle;
};

// The innermost level that does not fit a tile, or else the outermost.
inline int split_level(const Levels& levels, int tile_words) {
  int split = 0;
  for (std::int64_t size = levels[0]; split < 4 && size <= tile_words; size *= levels[split]) {
    ++split;
  }
  return split;
}

// The share of each when `count` things go into the fewest groups of at most `limit`, or of one.
inline int even_share(std::int64_t count, std::int64_t limit) {
  return static_cast<int>(divide_up(count, divide_up(count, std::max<std::int64_t>(limit, 1))));
}

inline Plan plan_of(const Words& words, int tile_words, bool in_place) {
  const Levels& levels = words.levels;
  const auto extent = [&](int level) { return level < 5 ? levels[level] : 1; };
  const int split = split_level(levels, tile_words);
  Plan plan{{}, shuffle_of(words, split)};
  Tiling& tiling = plan.tiling;

  // Rows are halved along the first reversed level from the split outwards, if there is one.
  tiling.crossed = extent(split | 1) > 1;
  const int halved = tiling.crossed ? split | 1 : split;
  tiling.slices = levels[halved];
  tiling.slice_words = 1;
  for (int level = 0; level < halved; ++level) {
    tiling.slice_words *= levels[level];
  }
  const bool only_slices_move = tiling.crossed && halved == 1 && levels[3] == 1;
  const bool middle_stays = in_place && only_slices_move && words.byte_mask == 0;
  tiling.front_slices = (tiling.slices + (middle_stays ? 0 : 1)) / 2;
  tiling.slices_per_step = even_share(tiling.front_slices, tile_words / tiling.slice_words);
  tiling.steps = divisor_of(divide_up(tiling.front_slices, tiling.slices_per_step));
  const std::int64_t pieces = halved == split ? 1 : levels[split];
  const std::int64_t piece_words = tiling.slice_words / pieces;
  tiling.chunk_words = even_share(pieces, tile_words / piece_words) * static_cast<int>(piece_words);
  tiling.chunks = divisor_of(divide_up(tiling.slice_words, tiling.chunk_words));
  tiling.rows_between = divisor_of(extent(halved + 1));
  tiling.rows_reversed = divisor_of(extent(halved + 2));
  const std::int64_t rows = extent(halved + 1) * extent(halved + 2) * extent(halved + 3);
  tiling.blocks = static_cast<unsigned>(rows * tiling.steps.value * tiling.chunks.value);
  return plan;
}

}  // namespace twinptx::detail
