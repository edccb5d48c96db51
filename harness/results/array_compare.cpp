#include "results/array_compare.h"

#include <cassert>
#include <cmath>
#include <limits>

#include "results/scalars.h"

namespace twinptx {
namespace {

constexpr long double unbounded = std::numeric_limits<long double>::infinity();
constexpr long double rounding_ulps = 16;

// How far apart two scalars are.
struct Distance {
  long double ulps = 0;
  long double absolute = 0;
  long double relative = 0;
};

Distance distance_between(ElementType type, std::string_view a, std::string_view b) {
  if (!is_numeric(type)) {
    return {unbounded, unbounded, unbounded};
  }
  const auto x = scalar_value(type, a);
  const auto y = scalar_value(type, b);
  if (x == y || (std::isnan(x) && std::isnan(y))) {
    return {};
  }
  if (!std::isfinite(x) || !std::isfinite(y)) {
    return {unbounded, unbounded, unbounded};
  }
  const auto [low, high] = std::minmax({scalar_rank(type, a), scalar_rank(type, b)});
  const auto absolute = std::abs(x - y);
  return {static_cast<long double>(high - low), absolute,
          absolute / std::max(std::abs(x), std::abs(y))};
}

bool is_within(const Distance& distance, const Tolerance& limit) {
  return !limit.bitwise && (distance.ulps <= limit.ulps || distance.absolute <= limit.absolute ||
                            distance.relative <= limit.relative);
}

// Orders mismatches: by how many times they exceed the nearest limit, or else by ULP.
long double excess(const Distance& distance, const Tolerance& limit) {
  if (limit.absolute == 0 && limit.relative == 0) {
    return distance.ulps;
  }
  const auto times = [](long double error, long double bound) {
    if (bound > 0) {
      return error / bound;
    }
    return unbounded;
  };
  return std::min({times(distance.ulps, limit.ulps), times(distance.absolute, limit.absolute),
                   times(distance.relative, limit.relative)});
}

std::string distance_text(ElementType type, const Distance& distance, bool both_nan) {
  if (distance.ulps == unbounded) {
    return "";
  }
  if (!is_floating(type)) {
    return fmt::format("; {:.0f} apart", distance.ulps);
  }
  if (distance.ulps == 0 && both_nan) {
    return "; NaNs with different bits";
  }
  if (distance.ulps == 0) {
    return "; zeros of opposite sign";
  }
  return fmt::format("; {:.0f} ULP, absolute {:.3g}, relative {:.3g}", distance.ulps,
                     distance.absolute, distance.relative);
}

std::string_view unwritten_flags(const NamedBytes& side, std::size_t first, std::size_t count) {
  const auto flags = side.unwritten.value_or("");
  return flags.empty() ? flags : flags.substr(first, count);
}

// One pass over two arrays. Scalars are numbered through all lanes.
class ArrayScan {
 public:
  ArrayScan(ElementType type, const Tolerance& tolerance, NamedBytes left, NamedBytes right)
      : type_(type), tolerance_(tolerance), left_(left), right_(right) {}

  ArrayComparison run() && {
    const auto width = element_bytes(type_);
    result_.elements = left_.bytes.size() / width;
    // Most chunks are equal, and memcmp passes over those at memory speed.
    constexpr std::size_t chunk = 1024;
    for (std::size_t start = 0; start < result_.elements; start += chunk) {
      const auto end = std::min(start + chunk, result_.elements);
      if (left_.bytes.substr(start * width, chunk * width) !=
              right_.bytes.substr(start * width, chunk * width) ||
          is_written_by_one(start * width, chunk * width)) {
        for (auto element = start; element < end; ++element) {
          visit_element(element);
        }
      }
    }
    if (result_.outside > 0) {
      describe();
    }
    return std::move(result_);
  }

 private:
  std::string_view scalar(const NamedBytes& side, std::size_t index) const {
    return side.bytes.substr(index * type_.scalar_bytes, type_.scalar_bytes);
  }

  // Whether some byte of the range is written on one side and not on the other.
  bool is_written_by_one(std::size_t first, std::size_t count) const {
    if (!left_.unwritten || !right_.unwritten) {
      return false;
    }
    const auto ours = unwritten_flags(left_, first, count);
    const auto theirs = unwritten_flags(right_, first, count);
    if (ours.empty() || theirs.empty()) {
      return contains(ours, "\1") || contains(theirs, "\1");
    }
    return ours != theirs;
  }

  std::string unwritten_note(const NamedBytes& side, std::size_t index) const {
    if (!side.unwritten) {
      return is_poison(scalar(side, index)) ? " [never written]" : "";
    }
    const auto width = type_.scalar_bytes;
    const auto count = std::ranges::count(unwritten_flags(side, index * width, width), 1);
    if (count == 0) {
      return "";
    }
    return std::cmp_equal(count, width) ? " [never written]" : " [in part never written]";
  }

  void visit_element(std::size_t element) {
    bool unequal = false;
    bool outside = false;
    for (auto index = element * type_.lanes; index < (element + 1) * type_.lanes; ++index) {
      const bool is_one_sided = is_written_by_one(index * type_.scalar_bytes, type_.scalar_bytes);
      if (scalar(left_, index) == scalar(right_, index) && !is_one_sided) {
        continue;
      }
      unequal = true;
      const auto distance = distance_at(index);
      if (!is_within(distance, tolerance_)) {
        outside = true;
        note_mismatch(index, distance);
      }
    }
    if (unequal) {
      ++result_.unequal;
    }
    if (outside) {
      ++result_.outside;
    }
  }

  Distance distance_at(std::size_t index) const {
    if (is_written_by_one(index * type_.scalar_bytes, type_.scalar_bytes)) {
      return {unbounded, unbounded, unbounded};
    }
    return distance_between(type_, scalar(left_, index), scalar(right_, index));
  }

  void note_mismatch(std::size_t index, const Distance& distance) {
    first_ = std::min(first_, index);
    most_ulps_ = std::max(most_ulps_, distance.ulps);
    if (const auto times = excess(distance, tolerance_); times > worst_excess_) {
      worst_excess_ = times;
      worst_ = index;
    }
  }

  void describe() {
    result_.summary = fmt::format("{} of {} {}", result_.outside,
                                  count_of(result_.elements, type_name(type_) + " element"),
                                  result_.outside == 1 ? "differs" : "differ");
    if (!tolerance_.bitwise) {
      result_.summary += " by more than " + tolerance_text(tolerance_);
    }
    result_.details = {"first " + scalar_pair(first_), "worst " + scalar_pair(worst_)};
    result_.is_rounding = is_floating(type_) && most_ulps_ <= rounding_ulps;
  }

  std::string scalar_pair(std::size_t index) const {
    const auto side = [&](const NamedBytes& array) {
      return fmt::format("{} {}{}", array.name, scalar_text(type_, scalar(array, index)),
                         unwritten_note(array, index));
    };
    const auto distance = distance_at(index);
    const bool is_nan = is_floating(type_) && std::isnan(scalar_value(type_, scalar(left_, index)));
    auto place = fmt::format("[{}]", index / type_.lanes);
    if (type_.lanes > 1) {
      place += fmt::format(".{}", "xyzw"[index % type_.lanes]);
    }
    return fmt::format("{}: {}, {}{}", place, side(left_), side(right_),
                       distance_text(type_, distance, is_nan));
  }

  ElementType type_;
  Tolerance tolerance_;
  NamedBytes left_;
  NamedBytes right_;
  ArrayComparison result_;
  std::size_t first_ = std::numeric_limits<std::size_t>::max();
  std::size_t worst_ = 0;
  long double worst_excess_ = -1;
  long double most_ulps_ = 0;
};

}  // namespace

ArrayComparison compare_arrays(ElementType type, const Tolerance& tolerance, NamedBytes left,
                               NamedBytes right) {
  assert(left.bytes.size() == right.bytes.size());
  return ArrayScan(type, tolerance, left, right).run();
}

ScalarComparison compare_scalars(ElementType type, const Tolerance& tolerance,
                                 std::string_view left, std::string_view right) {
  assert(is_floating(type));
  const auto distance = distance_between(type, left, right);
  return {is_within(distance, tolerance), distance.ulps <= rounding_ulps};
}

std::string tolerance_text(const Tolerance& tolerance) {
  if (tolerance.bitwise) {
    return "bitwise";
  }
  Strings limits;
  if (tolerance.relative != 0) {
    limits.push_back(fmt::format("relative {}", tolerance.relative));
  }
  if (tolerance.absolute != 0) {
    limits.push_back(fmt::format("absolute {}", tolerance.absolute));
  }
  if (tolerance.ulps != 0 || limits.empty()) {
    limits.push_back(fmt::format("{} ULP", tolerance.ulps));
  }
  return join(limits, " or ");
}

std::string tolerance_problem(ElementType type, const Tolerance& tolerance) {
  const auto is_limit = [](double value) { return std::isfinite(value) && value >= 0; };
  if (tolerance.ulps < 0 || !is_limit(tolerance.absolute) || !is_limit(tolerance.relative)) {
    return fmt::format("a tolerance must be finite and not negative, and this is {}",
                       tolerance_text(tolerance));
  }
  if (!tolerance.bitwise && !is_numeric(type)) {
    return fmt::format("a tolerance needs numbers, and these elements are {}", type_name(type));
  }
  return "";
}

}  // namespace twinptx
