// The operands of probes: edge cases and random values, the same on every machine.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx::hardware {

// SplitMix64. The standard distributions differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  std::uint64_t below(std::uint64_t limit) { return next() % limit; }
  int between(int lowest, int highest) {
    return lowest + static_cast<int>(below(highest - lowest + 1));
  }
  template <class Range>
  auto pick(const Range& choices) {
    return choices[below(std::size(choices))];
  }

 private:
  std::uint64_t state_;
};

// An input or output of a probe, from text such as "f16x2:mid". See probes/README.md.
struct Column {
  explicit Column(std::string_view text);

  unsigned bytes() const { return (bits * count + 7) / 8; }

  std::string type;  // "f16"
  std::string style;
  unsigned bits = 0;  // of one element; 1 for a predicate
  unsigned count = 1;
  unsigned exponent_bits = 0;  // 0 unless it is a float
};

// A value for each column, sample after sample. More samples only add to the end.
std::vector<std::uint64_t> make_inputs(std::span<const Column> columns, std::size_t samples,
                                       std::uint64_t seed = 0);

}  // namespace twinptx::hardware
