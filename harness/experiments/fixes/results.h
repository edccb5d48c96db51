// Whether the edited kernels give the results that they gave before, on invented launches and on
// cases.
#pragma once

#include "experiments/fixes/tree_copy.h"
#include "pipeline/programs/launch.h"
#include "policy/selection.h"

namespace twinptx::experiments {

struct ComparedResults {
  std::string obstacle;       // empty if all are equal
  std::int64_t launches = 0;  // under the variant that had the most, like the next
  std::int64_t cases = 0;
  double coverage = 1;  // of the kernel with the least
  bool has_rounding = false;
  Limits not_checked;
};

// In the new texts: the lines that are new, the loops behind new pragmas, and the uses of macros
// that have changed.
std::set<Location> edited_lines(const Texts& before, const Texts& edited);

// `plan` is the copy's against the tree before, and `changes` are where its code differs.
ComparedResults compare_with_twins(const TreeCopy& copy, const Plan& plan,
                                   const std::vector<policy::Place>& changes,
                                   const std::set<Location>& lines,
                                   const pipeline::RunOptions& options);

}  // namespace twinptx::experiments
