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

// Both runs must have finished. The result points into the trial.
Comparison compare_sides(Subject& subject, const Trial& trial, SidePair pair,
                         const Tolerance& tolerance, std::uint64_t most_steps);

LaunchVerdict verdict_for(Cause cause);

// How many of them are more than rounding errors.
std::int64_t far_values(const Differences& differences);
// A value that is a little off may tip a comparison, or a rounding to an integer, now and then.
bool are_mostly_close(const Differences& differences, std::int64_t far);

// Takes out those that the tolerance covers.
void apply_tolerance(const Tolerance& tolerance, Differences& differences);

}  // namespace twinptx::launches
