// Tries edited files in a copy of the tree, against the files as they were.
#pragma once

#include "experiments/fixes/problems.h"
#include "experiments/fixes/tree_copy.h"
#include "model/report.h"

namespace twinptx::experiments {

// The project with the fixes so far.
struct State {
  Texts edited;
  Findings findings;  // the real ones of the inputs
};

struct TrialResult {
  std::string obstacle;  // why the edit fails; empty if it has passed
  bool builds = true;
  Findings cured;
  // These three are only from a whole trial.
  std::string evidence;
  Strings changed_kernels;
  Limits not_checked;
};

// What `compare` finds in the copy, before findings are weighed by their costs, and after.
struct Assessment {
  Findings real;
  Findings weighed;
};
Assessment assess(const TreeCopy& copy, const Strings& kernels);

// The quick part: whether the problem's own source builds, and which findings of its kernels go.
// `edited` has the files that differ from the state's.
TrialResult screen(Project& project, const State& state, const Problem& problem,
                   const Texts& edited);

struct ResultCheck {
  std::string tolerance;  // empty if every bit counts
  // The state's files with checks of subscripts and preconditions. If results differ, they are
  // compared again on the launches that pass those.
  Texts with_checks;
};

// All of it.
TrialResult run_trial(Project& project, const State& state, const Problem& problem,
                      const Texts& edited, const ResultCheck& comparison);

}  // namespace twinptx::experiments
