#include "launches/verdict/causes.h"

#include <cmath>

#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx::launches {
namespace {

constexpr std::uint64_t other_schedules = 3;

// Fusing decides the sign of a zero too.
bool differ_only_in_zeros(const Differences& differences) {
  return std::ranges::all_of(differences.values, [](const ValueDifference& value) {
    return is_floating(value.type) &&
           scalar_value(value.type, value.bytes[0]) == scalar_value(value.type, value.bytes[1]);
  });
}

class CauseFinder {
 public:
  CauseFinder(Subject& subject, const Trial& trial, SidePair pair, std::uint64_t most_steps)
      : trial_(trial),
        pair_(pair),
        left_(subject.sides[pair.left]),
        right_(subject.sides[pair.right]),
        options_{.most_steps = most_steps} {}

  Cause find(const Differences& differences) {
    if (is_contraction()) {
      return Cause::contraction;
    }
    if (is_schedule(differences)) {
      return Cause::schedule;
    }
    if (left_.order().is_base) {
      return differences.are_close() ? Cause::rounding : Cause::values_differ;
    }
    if (is_approximation(differences)) {
      return Cause::approximation;
    }
    return differences.are_close() ? Cause::rounding : Cause::suspected_miscompile;
  }

 private:
  // With no operation fused, the two agree.
  bool is_contraction() {
    auto options = options_;
    options.mode = RunMode::unfused;
    const auto left = left_.run(trial_.launch, options);
    const auto right = right_.run(trial_.launch, options);
    return left.ending == Ending::finished && right.ending == Ending::finished &&
           differ_only_in_zeros(
               find_differences(trial_.launch, left.memory.written, right.memory.written));
  }

  // Under other schedules one side differs from itself, and in the same way as the two do.
  bool is_schedule(const Differences& between) {
    for (const auto& [side, index] :
         {std::pair(&left_, pair_.left), std::pair(&right_, pair_.right)}) {
      auto options = options_;
      for (options.seed = 1; (side->code().has_atomics || trial_.run(index).has_error()) &&
                             options.seed <= other_schedules;
           ++options.seed) {
        const auto again = side->run(trial_.launch, options);
        const auto own =
            find_differences(trial_.launch, trial_.run(index).memory.written, again.memory.written);
        if (again.ending == Ending::finished && explains(own, between)) {
          return true;
        }
      }
    }
    return false;
  }

  static bool explains(const Differences& own, const Differences& between) {
    const auto is_unsteady = [&](const ValueDifference& value) {
      return std::ranges::count(own.values, value.region, &ValueDifference::region) > 0;
    };
    // One look at each region will do.
    for (std::size_t at = 0; at < between.values.size(); ++at) {
      const auto& value = between.values[at];
      if ((at == 0 || between.values[at - 1].region != value.region) && !is_unsteady(value)) {
        return false;
      }
    }
    return between.are_close() ||
           (!own.are_close() && (are_permuted(between) || !are_permuted(own)));
  }

  // How many results change by more than a rounding error when the floats that go in change by as
  // little as an approximation errs. The sine of a huge angle does.
  std::int64_t unsteady_values() {
    constexpr double nudge = 1 + 0x1p-20;
    auto launch = trial_.launch;
    for (auto& argument : launch.arguments) {
      argument.real *= nudge;
    }
    for (auto& region : launch.regions) {
      region.contents.low *= nudge;
      region.contents.high *= nudge;
    }
    const auto again = left_.run(launch, options_);
    const auto own =
        find_differences(launch, trial_.run(pair_.left).memory.written, again.memory.written);
    return far_values(own);
  }

  [[nodiscard]] bool is_approximation(const Differences& differences) {
    const auto& left = trial_.run(pair_.left);
    const auto& right = trial_.run(pair_.right);
    // Such as the logarithm of a negative number, by which a fast power is computed.
    const auto is_outside_domain = [&](const ValueDifference& value, std::size_t side) {
      const auto& own = (side == 0 ? left : right).approximations;
      const auto& other = (side == 0 ? right : left).approximations;
      return is_floating(value.type) &&
             !std::isfinite(scalar_value(value.type, value.bytes[side])) &&
             !std::ranges::includes(other, own);
    };
    const auto far = std::ranges::count_if(differences.values, [&](const ValueDifference& value) {
      return !value.is_close && !is_outside_domain(value, 0) && !is_outside_domain(value, 1);
    });
    const bool approximates = !left.approximations.empty() || !right.approximations.empty();
    return approximates && (are_mostly_close(differences, far) || 2 * unsteady_values() >= far);
  }

  const Trial& trial_;
  SidePair pair_;
  Side& left_;
  Side& right_;
  RunOptions options_;
};

// What it then computes is left to each compiler.
bool is_undefined(const Run& run) {
  return run.zero_division_line || is_in("%clock", run.approximations) ||
         std::ranges::any_of(run.findings, [](const Finding& finding) {
           return finding.rule == Rule::uninitialized_read;
         });
}

}  // namespace

LaunchVerdict verdict_for(Cause cause) {
  switch (cause) {
    case Cause::contraction:
      return LaunchVerdict::contraction;
    case Cause::schedule:
      return LaunchVerdict::atomic_order;
    case Cause::approximation:
      return LaunchVerdict::approximation;
    default:
      return LaunchVerdict::mismatch;
  }
}

std::int64_t far_values(const Differences& differences) {
  return std::ranges::count(differences.values, false, &ValueDifference::is_close);
}

bool are_mostly_close(const Differences& differences, std::int64_t far) {
  constexpr std::int64_t values_for_one_tipped = 50;
  return far * values_for_one_tipped <= differences.written;
}

void apply_tolerance(const Tolerance& tolerance, Differences& differences) {
  std::erase_if(differences.values, [&](const ValueDifference& value) {
    return !tolerance.bitwise && is_floating(value.type) &&
           compare_scalars(value.type, tolerance, value.bytes[0], value.bytes[1]).is_within;
  });
}

Comparison compare_sides(Subject& subject, const Trial& trial, SidePair pair,
                         const Tolerance& tolerance, std::uint64_t most_steps) {
  const auto& left = trial.run(pair.left);
  const auto& right = trial.run(pair.right);
  assert(left.ending == Ending::finished && right.ending == Ending::finished);
  Comparison comparison{
      .differences = find_differences(trial.launch, left.memory.written, right.memory.written)};
  auto& differences = comparison.differences;
  if (differences.values.empty()) {
    comparison.verdict =
        differences.written > 0 ? LaunchVerdict::equal : LaunchVerdict::not_compared;
    return comparison;
  }
  apply_tolerance(tolerance, differences);
  if (differences.values.empty()) {
    comparison.verdict = LaunchVerdict::within_tolerance;
  } else if (is_undefined(left)) {
    comparison = {LaunchVerdict::not_compared};
  } else {
    comparison.cause = CauseFinder(subject, trial, pair, most_steps).find(differences);
    comparison.verdict = verdict_for(comparison.cause);
  }
  // It is the race that decides, and that has a finding of its own.
  if (comparison.cause == Cause::schedule && (left.has_error() || right.has_error())) {
    comparison = {LaunchVerdict::not_compared};
  }
  return comparison;
}

}  // namespace twinptx::launches
