#include "launches/search/trials.h"

namespace twinptx::launches {
namespace {

constexpr std::uint64_t steps_of_setup = 3'000;  // what a trial costs before it runs
// A launch that ends under one variant gets this many times the limit under the others.
constexpr std::uint64_t patience_for_others = 8;
constexpr int most_lessons = 12;
constexpr std::size_t most_doubtful_trials = 32;

std::uint64_t blocks_reached(const Run& run) {
  return std::ranges::count_if(run.blocks,
                               [](const BlockTrace& trace) { return trace.visits > 0; });
}

}  // namespace

bool Allowance::admits(const Run& run) const {
  const auto is_allowed = [&](const Finding& finding) {
    return std::ranges::any_of(
        findings, [&](const Finding& known) { return is_like_trouble(known, finding); });
  };
  return run.ending == Ending::finished && (has_zero_division || !run.zero_division_line) &&
         std::ranges::all_of(run.findings, is_allowed);
}

Trials::Trials(Subject& subject, SearchSpace& space, Mutator& mutator, std::uint64_t most_steps)
    : subject_(subject),
      space_(space),
      mutator_(mutator),
      most_steps_(most_steps),
      limit_(most_steps),
      coverage_(subject),
      suspects_(subject) {}

void Trials::run_on(const TrialPointer& trial, std::size_t side, const RunOptions& options) {
  trial->runs[side] = subject_.sides[side].run(trial->launch, options);
  cost_ += steps_of_setup + trial->run(side).steps;
}

TrialPointer Trials::attempt(const Draft& draft, std::size_t side) {
  if (!tried_.emplace(side, draft).second) {
    cost_ += steps_of_setup / 10;
    return nullptr;
  }
  auto trial = std::make_shared<Trial>(Trial{draft});
  trial->runs.resize(subject_.sides.size());
  for (bool is_stale = true; is_stale; lessons_ += is_stale ? 1 : 0) {
    trial->launch = make_launch(space_, draft);
    run_on(trial, side, {.most_steps = limit_, .stops_at_error = stops_at_error_});
    is_stale = lessons_ < most_lessons * (1 + std::ssize(trial->launch.maps)) &&
               space_.learn(trial->launch, trial->run(side));
  }
  const auto& run = trial->run(side);
  suspects_.add(trial, side);
  if (!first_failure_.first && !run.is_sound()) {
    first_failure_ = {trial, side};
  }
  if (run.ending == Ending::finished && !allowance_.admits(run) &&
      doubtful_.size() < most_doubtful_trials) {
    doubtful_.emplace_back(trial, side);
  }
  if (run.ending == Ending::unsupported && unsupported_.empty()) {
    unsupported_ = run.reason;
  }
  return trial;
}

TrialPointer Trials::attempt_with_repairs(Draft draft, std::size_t side, int repairs) {
  TrialPointer best;
  for (int round = 0; round <= repairs && has_budget(); ++round) {
    auto trial = attempt(draft, side);
    if (trial && allowance_.admits(trial->run(side))) {
      return trial;
    }
    if (trial && (!best || blocks_reached(trial->run(side)) >= blocks_reached(best->run(side)))) {
      best = trial;
    }
    if (!best) {
      break;
    }
    draft = mutator_.repair(*best, side, allowance_.findings);
  }
  return nullptr;
}

void Trials::complete(const TrialPointer& trial) {
  const auto patience = space_.constraints.is_stated ? 1 : patience_for_others;
  for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
    const auto& known = trial->runs[side];
    if (!known || known->ending == Ending::stopped ||
        (known->ending == Ending::out_of_steps && known->steps < most_steps_)) {
      run_on(trial, side, {.most_steps = patience * most_steps_});
      suspects_.add(trial, side);
    }
  }
}

void Trials::keep(const TrialPointer& trial) {
  complete(trial);
  add_unique(kept_, trial);
  for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
    if (allowance_.admits(trial->run(side))) {
      coverage_.add(side, trial->run(side));
    }
  }
}

bool Trials::offer(const TrialPointer& trial, std::size_t side) {
  if (!trial || !allowance_.admits(trial->run(side))) {
    return false;
  }
  if (coverage_.gain(side, trial->run(side)) > 0) {
    keep(trial);
  }
  return true;
}

void Trials::see_all_races() {
  stops_at_error_ = false;
  tried_.clear();
}

void Trials::allow(Allowance allowance) {
  allowance_ = std::move(allowance);
  for (const auto& trial : std::vector(kept_)) {
    keep(trial);
  }
  for (const auto& [trial, side] : doubtful_) {
    offer(trial, side);
  }
}

bool Trials::has_working_launch(std::size_t side) const {
  return std::ranges::any_of(kept_, [&](const TrialPointer& trial) {
    const auto& run = trial->run(side);
    return allowance_.admits(run) && (run.has_written() || !subject_.sides[side].code().has_stores);
  });
}

const Run* Trials::first_failure() const {
  const auto& [trial, side] = first_failure_;
  return trial ? &trial->run(side) : nullptr;
}

}  // namespace twinptx::launches
