// Seeded trials of the library over shapes, axes, element sizes and pointer offsets.
#pragma once

#include <twinptx/case.cuh>
#include <twinptx/reverse.cuh>

#include "reference.h"

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::int64_t below(std::int64_t limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
    return static_cast<std::int64_t>(state_ >> 33) % limit;
  }
  std::int64_t one_of(const twinptx::IntegerList& choices) {
    return choices[static_cast<int>(below(choices.size()))];
  }

 private:
  std::uint64_t state_;
};

// Up to 64 KiB: a dozen tiles, so that any level of a shape may be the one that is cut.
inline std::vector<std::int64_t> random_extents(Dice& dice, std::int64_t element_bytes) {
  std::vector<std::int64_t> extents;
  std::int64_t room = 65536 / element_bytes;
  for (std::int64_t rank = 1 + dice.below(7); rank > 0; --rank) {
    std::int64_t extent = 1 + dice.below(std::min(room, dice.one_of({3, 5, 9, 40, 300, 20000})));
    extent -= extent > 16 && dice.below(3) == 0 ? extent % 16 : 0;
    room /= extent;
    extents.insert(extents.begin() + dice.below(static_cast<int>(extents.size()) + 1), extent);
  }
  return extents;
}

// An element with no alignment of its own, so that an array may start at any byte.
template <int Bytes>
struct Element {
  Byte bytes[Bytes];
};

// The bytes around the output must keep their values, and an input at offset 0 begins and ends with
// its allocation, where a memory checker sees a read too many.
template <int Bytes>
void check_random_reversal(twinptx::Case& c, Dice& dice) {
  auto extents = random_extents(dice, Bytes);
  std::vector<int> axes;
  for (int axis = 0; axis < static_cast<int>(extents.size()); ++axis) {
    if (dice.below(2) == 0) {
      axes.push_back(axis);
    }
  }
  const twinptx::Shape shape(extents);
  const std::int64_t bytes = elements_of(shape) * Bytes;
  const std::int64_t alignment = dice.one_of({1, 2, 4, 8, 16, 16});
  const std::int64_t from = dice.below(2) == 0 ? 0 : dice.below(64 / alignment) * alignment;
  const std::int64_t to = dice.below(64 / alignment) * alignment;
  const bool in_place = dice.below(2) == 0;

  const auto source = c.random<Byte>(from + bytes);
  const auto target = c.random<Byte>(to + bytes + 32);
  auto expected = target.to_host();
  const auto before = in_place ? expected : source.to_host();
  const auto start = before.begin() + (in_place ? to : from);
  extents.push_back(Bytes);
  const auto reversed = reversed_on_cpu<Byte>({start, start + bytes}, extents, axes);
  std::copy(reversed.begin(), reversed.end(), expected.begin() + to);

  auto* const out = reinterpret_cast<Element<Bytes>*>(target.data() + to);
  auto* const in = in_place ? out : reinterpret_cast<Element<Bytes>*>(source.data() + from);
  c.check(twinptx::reverse_axes(in, out, shape, axes));
  const auto name = std::to_string(Bytes) + " B " + describe(shape, axes) +
                    (in_place ? " in place" : " from +" + std::to_string(from)) + " to +" +
                    std::to_string(to);
  c.expect(name, target, expected);
  c.output(name, target);
}

inline void check_random_reversals(twinptx::Case& c, std::uint64_t seed, int trials) {
  constexpr std::array checks{check_random_reversal<1>, check_random_reversal<2>,
                              check_random_reversal<3>, check_random_reversal<4>,
                              check_random_reversal<8>, check_random_reversal<12>,
                              check_random_reversal<16>};
  Dice dice(seed);
  for (int trial = 0; trial < trials; ++trial) {
    checks[trial % checks.size()](c, dice);
  }
}
