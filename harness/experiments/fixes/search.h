// Seeks an edit that cures one problem: each proposal by itself, then all together, then in pairs.
// One that cures it is cut down to the parts that it needs, and gets the whole trial.
#pragma once

#include "experiments/fixes/trial.h"

namespace twinptx::experiments {

struct FixOptions {
  bool is_unsafe = false;
  int budget = 24;        // builds for one problem
  std::string tolerance;  // for a rewrite that changes rounding
};

struct SearchResult {
  Fix fix;       // with the real paths of the state's texts, and with no patch yet
  Texts edited;  // empty if no edit worked
  TrialResult trial;
};

SearchResult seek_fix(Project& project, const State& state, const Problem& problem,
                      const FixOptions& options);

}  // namespace twinptx::experiments
