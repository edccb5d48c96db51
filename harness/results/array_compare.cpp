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
struct Gap {
  long double ulps = 0;
  long double absolute = 0;
  long double relative = 0;
};

Gap gap_between(ElementType type, std::string_view a, std::string_view b) {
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

bool is_within(const Gap& gap, const Tolerance& limit) {
  return !limit.bitwise && (gap.ulps <= limit.ulps || gap.absolute <= limit.absolute ||
                            gap.relative <= limit.relative);
}

// Orders mismatches: by how many times they exceed the nearest limit, or else by ULP.
long double excess(const Gap& gap, const Tolerance& limit) {
  if (limit.absolute == 0 && limit.relative == 0) {
    return gap.ulps;
  }
  const auto times = [](long double error, long double bound) {
    return bound > 0 ? error / bound : unbounded;
  };
  return std::min({times(gap.ulps, limit.ulps), times(gap.absolute, limit.absolute),
                   times(gap.relative, limit.relative)});
}

std::string gap_text(ElementType type, const Gap& gap, bool both_nan) {
  if (gap.ulps == unbounded) {
    return "";
  }
  if (!is_floating(type)) {
    return fmt::format("; {:.0f} apart", gap.ulps);
  }
  if (gap.ulps == 0) {
    return both_nan ? "; NaNs with different bits" : "; zeros of opposite sign";
  }
  return fmt::format("; {:.0f} ULP, absolute {:.3g}, relative {:.3g}", gap.ulps, gap.absolute,
                     gap.relative);
}

// One pass over two arrays. Scalars are numbered through all lanes.
class ArrayScan {
 public:
  ArrayScan(ElementType type, const Tolerance& tolerance, NamedBytes left, NamedBytes right)
      : type_(type), tolerance_(tolerance), left_(left), right_(right) {}

  ArrayComparison run() && {
    const auto width = element_bytes(type_);
    result_.elements = left_.bytes.size() / width;
    // Most stretches are equal, and memcmp passes over those at memory speed.
    constexpr std::size_t stretch = 1024;
    for (std::size_t start = 0; start < result_.elements; start += stretch) {
      const auto end = std::min(start + stretch, result_.elements);
      if (left_.bytes.substr(start * width, stretch * width) !=
          right_.bytes.substr(start * width, stretch * width)) {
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

  void visit_element(std::size_t element) {
    bool unequal = false;
    bool outside = false;
    for (auto index = element * type_.lanes; index < (element + 1) * type_.lanes; ++index) {
      if (scalar(left_, index) == scalar(right_, index)) {
        continue;
      }
      unequal = true;
      const auto gap = gap_between(type_, scalar(left_, index), scalar(right_, index));
      if (!is_within(gap, tolerance_)) {
        outside = true;
        note_mismatch(index, gap);
      }
    }
    result_.unequal += unequal ? 1 : 0;
    result_.outside += outside ? 1 : 0;
  }

  void note_mismatch(std::size_t index, const Gap& gap) {
    first_ = std::min(first_, index);
    most_ulps_ = std::max(most_ulps_, gap.ulps);
    if (const auto times = excess(gap, tolerance_); times > worst_excess_) {
      worst_excess_ = times;
      worst_ = index;
    }
  }

  void describe() {
    result_.summary = fmt::format(
        "{} of {} {}{}", result_.outside, count_of(result_.elements, type_name(type_) + " element"),
        result_.outside == 1 ? "differs" : "differ",
        tolerance_.bitwise ? "" : " by more than " + tolerance_text(tolerance_));
    result_.details = {"first " + scalar_pair(first_), "worst " + scalar_pair(worst_)};
    result_.is_rounding = is_floating(type_) && most_ulps_ <= rounding_ulps;
  }

  std::string scalar_pair(std::size_t index) const {
    const auto side = [&](const NamedBytes& array) {
      const auto bytes = scalar(array, index);
      return fmt::format("{} {}{}", array.name, scalar_text(type_, bytes),
                         is_poison(bytes) ? " [never written]" : "");
    };
    const auto gap = gap_between(type_, scalar(left_, index), scalar(right_, index));
    const bool is_nan = is_floating(type_) && std::isnan(scalar_value(type_, scalar(left_, index)));
    const auto lane = type_.lanes == 1 ? "" : fmt::format(".{}", "xyzw"[index % type_.lanes]);
    return fmt::format("[{}]{}: {}, {}{}", index / type_.lanes, lane, side(left_), side(right_),
                       gap_text(type_, gap, is_nan));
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
