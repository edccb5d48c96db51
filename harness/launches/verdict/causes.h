// Why two sides' results of one launch differ, from running it again with one thing changed.
#pragma once

#include "launches/search/trial.h"
#include "launches/verdict/differences.h"

namespace twinptx::launches {

struct Comparison {
  LaunchVerdict verdict = LaunchVerdict::equal;
  Cause cause = Cause::none;  // if `differences` has any values
  Differences differences;
};

struct SidePair {
  std::size_t left = 0;
  std::size_t right = 0;
};

// Both runs must be sound. The result points into the trial.
Comparison compare_sides(Subject& subject, const Trial& trial, SidePair pair, const Tolerance& tolerance,
                         std::uint64_t most_steps);

// Takes out those that the tolerance covers.
void apply_tolerance(const Tolerance& tolerance, Differences& differences);

}  // namespace twinptx::launches
