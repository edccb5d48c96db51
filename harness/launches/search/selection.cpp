#include "launches/search/selection.h"

namespace twinptx::launches {
namespace {

constexpr std::size_t most_launches = 6;
// Past this many launches, one must add instructions, and not just another way round a branch.
constexpr std::size_t few_launches = 3;

// Under it, the least-covered variant may not be the one that gains.
constexpr double good_share = 0.9;

struct LaunchSelector {
  const Subject& subject;
  const Allowance& allowance;

  [[nodiscard]] bool counts(const Trial& trial, std::size_t side) const {
    const auto& run = trial.run(side);
    return !subject.sides[side].order().is_base && allowance.admits(run);
  }

  [[nodiscard]] bool counts_everywhere(const Trial& trial) const {
    for (std::size_t side = 0; side < subject.sides.size(); ++side) {
      if (!subject.sides[side].order().is_base && !counts(trial, side)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] std::uint64_t gain(const Coverage& coverage, const Trial& trial) const {
    std::uint64_t gain = 0;
    for (std::size_t side = 0; side < subject.sides.size(); ++side) {
      gain += counts(trial, side) ? coverage.gain(side, trial.run(side)) : 0;
    }
    return gain;
  }

  [[nodiscard]] std::vector<TrialPointer> select(const std::vector<TrialPointer>& trials) const {
    Coverage coverage(subject);
    std::vector<TrialPointer> chosen;
    while (chosen.size() < most_launches && !trials.empty()) {
      const auto& best = *std::ranges::max_element(
          trials, {}, [&](const auto& trial) { return gain(coverage, *trial); });
      const auto share = coverage.share();
      if (gain(coverage, *best) == 0) {
        break;
      }
      for (std::size_t side = 0; side < subject.sides.size(); ++side) {
        if (counts(*best, side)) {
          coverage.add(side, best->run(side));
        }
      }
      if (chosen.size() < few_launches || coverage.share() > share || share < good_share) {
        chosen.push_back(best);
      }
    }
    return chosen;
  }
};

}  // namespace

std::vector<TrialPointer> select_launches(const Subject& subject,
                                          const std::vector<TrialPointer>& kept,
                                          const Allowance& allowance) {
  const LaunchSelector selector{subject, allowance};
  auto clean = kept;
  std::erase_if(clean,
                [&](const TrialPointer& trial) { return !selector.counts_everywhere(*trial); });
  return selector.select(clean.empty() ? kept : clean);
}

bool may_be_held(const Suspect& suspect, bool has_clean_launch, bool is_stated) {
  const auto& finding = suspect.finding;
  if (may_come_of_guess(finding, suspect.witness->launch)) {
    return false;
  }
  if (finding.rule == Rule::data_race || (is_stated && !has_clean_launch)) {
    return true;
  }
  // An assertion is the kernel's own word that the launch is wrong. A kernel that spins may be
  // waiting for its host, and a stray address may be no more than a wrong guess at a size.
  const bool is_of_guess =
      finding.rule == Rule::kernel_abort || finding.cause == Cause::endless_wait ||
      finding.cause == Cause::runaway_loop || finding.cause == Cause::wild_pointer ||
      finding.cause == Cause::null_pointer || finding.cause == Cause::bad_call ||
      finding.cause == Cause::texture ||
      (finding.rule == Rule::out_of_bounds && finding.cause == Cause::surface) ||
      (finding.rule == Rule::out_of_bounds && finding.cause == Cause::global);
  return !is_of_guess && !has_clean_launch;
}

std::string obstacle_of(const Run& run, std::uint64_t most_steps) {
  if (run.ending == Ending::out_of_steps || run.findings.empty()) {
    return fmt::format("no launch that was tried ends within {} steps", most_steps);
  }
  const auto& finding = *std::ranges::max_element(run.findings, {}, &Finding::severity);
  const auto place =
      finding.location.line > 0 ? fmt::format(" on line {}", finding.location.line) : "";
  if (finding.cause == Cause::endless_wait || finding.cause == Cause::runaway_loop) {
    return fmt::format("it spins{} in every launch that was tried", place);
  }
  return fmt::format("every launch that was tried fails, the first{}: {}", place, finding.message);
}

}  // namespace twinptx::launches
