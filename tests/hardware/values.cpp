#include "hardware/values.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "support/text.h"

namespace twinptx::hardware {
namespace {

using Bits = std::uint64_t;

Bits ones(unsigned count) { return count < 64 ? (Bits{1} << count) - 1 : ~Bits{0}; }

// What the operands of one sample are like.
enum class Mood : std::uint8_t { edges, ordinary, ranged, raw, related };

// Random bits whose end often lies on or beside a tie, for rounding at any place.
Bits with_ties(Random& random, unsigned bits) {
  const auto place = static_cast<unsigned>(random.below(bits));
  const Bits tie = (random.next() & ~ones(place)) | Bits{1} << place;
  const Bits choices[] = {tie, tie, tie + 1, tie - 1, random.next(), random.next()};
  return random.pick(choices) & ones(bits);
}

class FloatMaker {
 public:
  FloatMaker(const Column& column, Random& random)
      : random_(random),
        fraction_bits_(column.bits - 1 - column.exponent_bits),
        bias_((1 << (column.exponent_bits - 1)) - 1),
        sign_(Bits{1} << (column.bits - 1)) {}

  Bits styled(std::string_view style) {
    if (style == "tiny" || style == "one") {
      return with_sign(make(style == "one" ? 0 : 1 - bias_, 0) + random_.between(-3, 3));
    }
    if (style == "angle") {
      return random_.below(8) == 0 ? with_sign(special()) : scaled(-6, 1);
    }
    if (style == "low") {
      return scaled(-bias_ - 2, -bias_ / 2 + 2);
    }
    if (style == "sparse") {
      if (random_.below(40) == 0) {
        return edge();
      }
      return random_.below(3) == 0 ? with_sign(0) : scaled(-16, 6);
    }
    if (style != "mid") {
      throw Error("there is no style '{}' for floats", style);
    }
    const Bits fraction = random_.next() & ones(fraction_bits_);
    return with_sign(make(random_.between(-2, 2), fraction));
  }

  Bits in_mood(Mood mood) {
    // Where integers, halves, bytes and floats end.
    constexpr std::pair<int, int> ranges[] = {{-3, 17},     {-3, 66},   {-27, -5},
                                              {-152, -122}, {125, 129}, {-1026, -1018}};
    if (mood == Mood::ranged) {
      const auto [lowest, highest] = random_.pick(ranges);
      return scaled(lowest, highest);
    }
    return mood == Mood::edges ? edge() : scaled(-4, 4);
  }

 private:
  Bits make(int exponent, Bits fraction) const {
    return static_cast<Bits>(std::clamp(exponent + bias_, 0, 2 * bias_)) << fraction_bits_ |
           fraction;
  }
  Bits with_sign(Bits magnitude) { return magnitude | (random_.next() & sign_); }
  Bits scaled(int lowest, int highest) {
    const Bits fraction = with_ties(random_, fraction_bits_);
    return with_sign(make(random_.between(lowest, highest), fraction));
  }

  // Zero, the ends of the subnormals, infinity, and quiet and signalling NaNs.
  Bits special() {
    const Bits all = ones(fraction_bits_);
    const Bits infinity = (sign_ - 1) & ~all;
    const Bits choices[] = {0,
                            0,
                            0,
                            1,
                            all,
                            all + 1,
                            infinity,
                            infinity,
                            infinity | (all / 2 + 1),
                            infinity | (random_.next() & all) | 1};
    return random_.pick(choices);
  }

  Bits edge() {
    constexpr int exponents[] = {0,  0,  0,  -1,  1,   7,   8,   15,  16,   23,  31,
                                 32, 63, 64, -14, -24, -25, 126, 127, -126, 1023};
    const Bits all = ones(fraction_bits_);
    const Bits fractions[] = {0, 0, 0, 1, all, all / 2 + 1};
    const int exponent = random_.pick(exponents);
    const Bits power = make(exponent, random_.pick(fractions));
    return with_sign(random_.below(5) < 3 ? special() : power);
  }

  Random& random_;
  unsigned fraction_bits_;
  int bias_;
  Bits sign_;
};

Bits styled_integer(const Column& column, Random& random) {
  static const std::map<std::string, std::pair<int, int>> ranges{
      {"few", {0, 3}}, {"lane", {0, 31}}, {"offset", {-8, 8}}, {"count", {0, 70}}};
  if (column.style == "raw") {
    return random.next();
  }
  if (column.style == "shift") {
    return random.below(8) == 0 ? random.next() >> 32 >> random.below(25) : random.below(68);
  }
  const auto range = ranges.find(column.style);
  if (range == ranges.end()) {
    throw Error("there is no style '{}' for integers", column.style);
  }
  return random.between(range->second.first, range->second.second);
}

Bits integer_in_mood(unsigned bits, Mood mood, Random& random) {
  const unsigned places[] = {0, 0, 7, 8, 15, 16, 23, 24, 31, 32, bits - 1, bits - 1, bits - 1};
  Bits size = with_ties(random, bits);
  if (mood == Mood::edges) {
    size = Bits{1} << random.pick(places);
    size += random.between(-1, 1);
  } else {
    size >>= mood == Mood::ordinary ? bits - std::min(bits, 6U) : random.below(bits);
  }
  return random.below(3) == 0 ? 0 - size : size;
}

// `neighbour` is the same element of the previous column.
Bits make_element(const Column& column, Mood mood, Bits neighbour, Random& random) {
  if (!column.style.empty()) {
    return column.exponent_bits != 0 ? FloatMaker(column, random).styled(column.style)
                                     : styled_integer(column, random);
  }
  if (mood == Mood::raw || column.bits == 1) {
    return random.next();
  }
  if (mood == Mood::related) {
    const Bits sign = random.below(3) == 0 ? Bits{1} << (column.bits - 1) : 0;
    return (neighbour ^ sign) + random.between(-2, 2) / 2;
  }
  return column.exponent_bits != 0 ? FloatMaker(column, random).in_mood(mood)
                                   : integer_in_mood(column.bits, mood, random);
}

}  // namespace

Column::Column(std::string_view text)
    : type(before(before(text, ":"), "x")), style(after(text, ":")) {
  static const std::map<std::string, std::pair<unsigned, unsigned>> others{
      {"pred", {1, 0}},  {"e4m3", {8, 4}}, {"e5m2", {8, 5}}, {"f16", {16, 5}},
      {"bf16", {16, 8}}, {"f32", {32, 8}}, {"f64", {64, 11}}};
  if (const auto known = others.find(type); known != others.end()) {
    std::tie(bits, exponent_bits) = known->second;
  } else if (!type.empty()) {
    bits = parse_integer<unsigned>(type.substr(1)).value_or(0);
  }
  count = parse_integer<unsigned>(after(before(text, ":"), "x")).value_or(1);
  if (bits == 0 || bits * count > 64) {
    throw Error("'{}' is no type of a probe's operand", text);
  }
}

std::vector<Bits> make_inputs(std::span<const Column> columns, std::size_t samples,
                              std::uint64_t seed) {
  using enum Mood;
  constexpr Mood moods[] = {edges, edges, edges, ordinary, ranged, ranged, raw, related};
  Random random(seed);
  std::vector<Bits> values;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const Mood shared = random.pick(moods);
    const bool mixed = random.below(4) == 0;
    Bits previous = 0;
    for (const auto& column : columns) {
      const bool leads = &column == columns.data() && shared == related;
      const Mood mood = mixed || leads ? random.pick(moods) : shared;
      Bits value = 0;
      for (unsigned shift = 0; shift < column.bits * column.count; shift += column.bits) {
        value |= (make_element(column, mood, previous >> shift, random) & ones(column.bits))
                 << shift;
      }
      values.push_back(previous = value);
    }
  }
  return values;
}

}  // namespace twinptx::hardware
