// Compares variants that were built in different jobs, as far as their facts allow.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/report.h"
#include "support/text.h"

namespace twinptx::pipeline {

// What the jobs looked at, which their merged report no longer tells.
struct JobCoverage {
  using Pair = std::pair<std::string, std::string>;

  std::map<Pair, Strings> variants;  // that the rules saw, by source and architecture
  std::set<Pair> met;                // variants that shared a job, both ways round

  void add(const Report& report);
};

// Returns new findings. Adds to the `avoided_by` of the old ones, and to `not_checked`.
std::vector<Finding> compare_across_jobs(const JobCoverage& coverage, Report& merged);

}  // namespace twinptx::pipeline
