// The search for the few launches that reach the most of a kernel's code with no race, fault or
// failed assertion. It is deterministic, and its budget counts steps, not time.
//
// 1. It starts from the likeliest block and from arguments that suit their roles, and repairs that
//    draft until one runs clean.
// 2. It varies what decides the branches that have gone only one way. A launch that adds to the
//    coverage is kept, and run under every variant.
// 3. For each race that is not cleared yet, it changes every block, axis and argument in turn. One
//    that survives is the kernel's own, and steps 1 and 2 are done again with that race allowed.
// 4. If the kernel differs from the base, it tries further launches on both.
// 5. It picks from the kept launches greedily, and adds one with other data.
#pragma once

#include "launches/search/trials.h"

namespace twinptx::launches {

struct SearchResult {
  // Each has run on every side, to its end or to a fault. Empty if the kernel cannot be run.
  std::vector<TrialPointer> launches;
  std::vector<TrialPointer> others;  // for a changed kernel, these are worth comparing too
  std::vector<Suspect> suspects;     // those that are held against the kernel
  Allowance allowance;
  // What kept it from running, or from running some of its code; reads on from "not run: ".
  std::string obstacle;
  std::uint64_t most_steps = 0;  // that a run was given
};

// `stated_steps` is the limit for one run of a stated launch.
SearchResult search_launches(Subject& subject, SearchSpace& space, std::uint64_t stated_steps);

}  // namespace twinptx::launches
