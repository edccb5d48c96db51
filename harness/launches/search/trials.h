// Runs the search's drafts, and keeps the books: what they cost, what the kept ones cover, and
// which troubles they have met.
#pragma once

#include <set>

#include "launches/search/mutator.h"
#include "launches/search/suspects.h"

namespace twinptx::launches {

// What does not count against a launch, as the kernel has it in all that do its work.
struct Allowance {
  std::vector<Finding> findings;
  bool has_zero_division = false;

  // Whether the run has ended well but for these.
  [[nodiscard]] bool admits(const Run& run) const;
};

class Trials {
 public:
  // `most_steps` is for one run. The first three must outlive this.
  Trials(Subject& subject, SearchSpace& space, Mutator& mutator, std::uint64_t most_steps);

  // Starts a phase that may take so many steps.
  void set_budget(std::uint64_t steps) {
    budget_ = cost_ + steps;
    limit_ = most_steps_;
  }
  // For the runs that follow, and never above the first limit. Most that pass it are no use.
  void limit_steps(std::uint64_t steps) { limit_ = std::min(steps, most_steps_); }
  [[nodiscard]] bool has_budget() const { return cost_ < budget_; }
  [[nodiscard]] std::uint64_t cost() const { return cost_; }

  // On one side. Null if it has been tried there before.
  TrialPointer attempt(const Draft& draft, std::size_t side);
  // Tries the draft, and then up to `repairs` others, each made from the best so far. Returns the
  // first that is admitted, or null.
  TrialPointer attempt_with_repairs(Draft draft, std::size_t side, int repairs);
  // Keeps it if it is admitted and adds to the coverage. Returns whether it was admitted.
  bool offer(const TrialPointer& trial, std::size_t side);
  void keep(const TrialPointer& trial);
  // Runs it to its end on every side.
  void complete(const TrialPointer& trial);

  // From now on a run goes on after its first race, and so shows them all.
  void see_all_races();
  // Admits more from now on, and looks again at the launches that have ended.
  void allow(Allowance allowance);

  [[nodiscard]] const Allowance& allowance() const { return allowance_; }
  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  [[nodiscard]] const Suspects& suspects() const { return suspects_; }
  [[nodiscard]] const std::vector<TrialPointer>& kept() const { return kept_; }
  // Whether a kept launch is admitted on that side, and writes memory there if the kernel can.
  [[nodiscard]] bool has_working_launch(std::size_t side) const;
  // Null while every run has been sound.
  [[nodiscard]] const Run* first_failure() const;
  // Needs one.
  [[nodiscard]] const KernelLaunch& first_failed_launch() const {
    return first_failure_.first->launch;
  }
  // What the emulator could not do, if anything.
  [[nodiscard]] const std::string& unsupported() const { return unsupported_; }

 private:
  using SideTrial = std::pair<TrialPointer, std::size_t>;

  void run_on(const TrialPointer& trial, std::size_t side, const RunOptions& options);

  Subject& subject_;
  SearchSpace& space_;
  Mutator& mutator_;
  std::uint64_t most_steps_;
  std::uint64_t limit_;
  std::uint64_t cost_ = 0;
  std::uint64_t budget_ = 0;  // the cost at which the present phase ends
  int lessons_ = 0;           // how often the layout of the memory has been revised
  bool stops_at_error_ = true;
  Allowance allowance_;
  Coverage coverage_;
  Suspects suspects_;
  std::vector<TrialPointer> kept_;
  std::vector<SideTrial> doubtful_;  // they have ended, and were not admitted
  SideTrial first_failure_;
  std::set<std::pair<std::size_t, Draft>> tried_;
  std::string unsupported_;
};

}  // namespace twinptx::launches
