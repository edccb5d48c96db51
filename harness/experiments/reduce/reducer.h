// From a finding that tells variants apart to a bug report.
#pragma once

#include "experiments/reduce/reduction.h"
#include "model/bug_report.h"
#include "pipeline/programs/launch.h"

namespace twinptx::experiments::reduce {

struct ReduceOptions {
  Rule rule = Rule::none;
  std::chrono::seconds time_limit{300};
  pipeline::RunOptions run;
  Say say;
};

// After Ctrl-C it goes on with the smallest form so far, if the finding has been found by then.
BugReport reduce_finding(const workspace::Plan& plan, const ReduceOptions& options,
                         const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
