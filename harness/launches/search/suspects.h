// The races, faults and warnings that the search has met. Most come of arguments that the kernel
// was never meant for. One is cleared by a launch that runs the same lines without it, and with as
// many threads as it takes to show it.
#pragma once

#include <memory>

#include "launches/search/trial.h"

namespace twinptx::launches {

using TrialPointer = std::shared_ptr<Trial>;

struct Suspect {
  std::size_t side = 0;
  Finding finding;
  TrialPointer witness;  // the first launch that had it
  bool is_cleared = false;
};

class Suspects {
 public:
  // The subject must outlive this.
  explicit Suspects(const Subject& subject) : subject_(subject) {}

  // Takes note of the trial's run on one side, whether or not that was clean.
  void add(const TrialPointer& trial, std::size_t side);
  // Those that are not cleared, in the order in which they were met.
  [[nodiscard]] std::vector<Suspect> open() const;
  [[nodiscard]] bool is_open(std::size_t side, const Finding& finding) const;

 private:
  struct FinishedRun {
    std::size_t side = 0;
    std::vector<BlockTrace> traces;
    std::vector<Finding> findings;
    std::vector<Argument> arguments;
    LaunchShape grid{};
    LaunchShape block{};
  };

  [[nodiscard]] bool outgrows_grid(const FinishedRun& run, const KernelLaunch& witness) const;
  [[nodiscard]] bool clears(const FinishedRun& run, const Suspect& suspect) const;

  const Subject& subject_;
  std::vector<Suspect> suspects_;
  std::vector<FinishedRun> finished_;
};

// Whether two findings are about the same thing, in one build.
bool is_same_trouble(const Finding& a, const Finding& b);
// Likewise in two commits, between which lines may have moved.
bool is_like_trouble(const Finding& a, const Finding& b);

}  // namespace twinptx::launches
