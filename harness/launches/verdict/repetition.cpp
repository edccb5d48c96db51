#include "launches/verdict/repetition.h"

#include "launches/verdict/causes.h"

namespace twinptx::launches {
namespace {

// Checks, and code that is not optimised, take many more steps.
std::uint64_t steps_for_experiment(const Trial& trial) {
  constexpr std::uint64_t slowdown = 64;
  constexpr std::uint64_t least_steps = 1'000'000;
  return slowdown * trial.run(0).steps + least_steps;
}

std::string obstacle_to_experiment(const Run& run) {
  if (run.ending == Ending::unsupported) {
    return run.reason;
  }
  return run.ending == Ending::out_of_steps ? "it takes too many steps" : "";
}

std::vector<Finding> compare_experiments(Subject& subject, const Trial& trial,
                                         const Tolerance& tolerance, std::uint64_t most_steps) {
  constexpr SidePair pair{1, 2};
  const bool left_finished = trial.run(pair.left).ending == Ending::finished;
  const bool right_finished = trial.run(pair.right).ending == Ending::finished;
  Finding mismatch{.rule = Rule::result_mismatch,
                   .kernel = subject.name,
                   .location = subject.lead().code().location,
                   .cause = Cause::kernel_failed};
  if (left_finished != right_finished) {
    return {mismatch};
  }
  if (!left_finished) {
    return {};
  }
  const auto comparison = compare_sides(subject, trial, pair, tolerance, most_steps);
  if (comparison.differences.values.empty()) {
    return {};
  }
  mismatch.cause = comparison.cause;
  for (const auto* store : comparison.differences.values.front().stores) {
    if (store != nullptr && store->location.line > 0) {
      mismatch.location = store->location;
    }
  }
  return {mismatch};
}

// With the search's first side, for which launches are made.
KernelOrder with_only_experiments(KernelOrder order, const LaunchOrders& orders) {
  bool has_lead = false;
  for (std::size_t at = 0; at < orders.sides.size(); ++at) {
    const auto& side = orders.sides[at];
    if (!has_lead && !side.is_base && !order.sides[at].symbol.empty()) {
      has_lead = true;
    } else if (!side.is_experiment) {
      order.sides[at] = {};
    }
  }
  return order;
}

RepeatedLaunch repeat_launch(Subject& subject, const Trial& trial, const LaunchOrders& orders) {
  const auto experiments = std::ranges::count(orders.sides, true, &SideOrder::is_experiment);
  assert(experiments == 1 || experiments == 2);
  if (std::ssize(subject.sides) != experiments + 1) {
    return {.obstacle = "the other build has no such kernel"};
  }
  const auto most_steps = steps_for_experiment(trial);
  Trial again{trial.draft, trial.launch};
  again.runs.resize(subject.sides.size());
  RepeatedLaunch repeated;
  for (std::size_t side = 1; side < subject.sides.size() && repeated.obstacle.empty(); ++side) {
    again.runs[side] = subject.sides[side].run(again.launch, {.most_steps = most_steps});
    repeated.obstacle = obstacle_to_experiment(again.run(side));
  }
  if (experiments == 1) {
    repeated.findings = again.run(1).findings;
  } else if (repeated.obstacle.empty()) {
    repeated.findings = compare_experiments(subject, again, orders.settings.tolerance, most_steps);
  }
  return repeated;
}

}  // namespace

KernelOrder without_experiments(KernelOrder order, const LaunchOrders& orders) {
  for (std::size_t at = 0; at < orders.sides.size(); ++at) {
    if (orders.sides[at].is_experiment) {
      order.sides[at] = {};
    }
  }
  return order;
}

void repeat_launches(const KernelOrder& order, const LaunchOrders& orders,
                     std::deque<SideModules>& modules, const std::vector<TrialPointer>& trials,
                     KernelOutcome& outcome) {
  assert(trials.size() == outcome.launches.size());
  Subject subject(with_only_experiments(order, orders), orders, modules);
  for (std::size_t at = 0; at < trials.size(); ++at) {
    const auto& launch = outcome.launches[at];
    const bool is_troubled =
        launch.verdict == LaunchVerdict::mismatch || launch.verdict == LaunchVerdict::failed;
    const bool is_stated = launch.origin == LaunchOrigin::stated;
    if (is_troubled || order.repeats >= (is_stated ? Repeats::stated : Repeats::all)) {
      auto& repeated = outcome.repeats.emplace_back(repeat_launch(subject, *trials[at], orders));
      repeated.launch = at;
      repeated.is_troubled = is_troubled;
    }
  }
}

}  // namespace twinptx::launches
