// The races and faults that the search has met. Most come of arguments that the kernel was never
// meant for. One is held against the kernel only if no clean launch has run the same lines with as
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
  TrialPointer latest;
  int sightings = 0;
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

 private:
  [[nodiscard]] bool clears(const Suspect& suspect, const std::vector<BlockTrace>& traces) const;

  const Subject& subject_;
  std::vector<Suspect> suspects_;
  std::vector<std::pair<std::size_t, std::vector<BlockTrace>>> sound_runs_;  // with their sides
};

// Whether two findings are about the same thing, in one build.
bool is_same_trouble(const Finding& a, const Finding& b);

}  // namespace twinptx::launches
