// `twinptx reduce`: a small source, a script and a report for a compiler's maintainers.
#pragma once

#include "experiments/reduce/reducer.h"

namespace twinptx::commands {

struct ReduceRequest {
  std::string rule;
  fs::path folder;
  experiments::reduce::ReduceOptions options;  // but for the rule
};

// Returns what to tell the user of the files that it has written.
std::string reduce(ReduceRequest request, const workspace::Workspace& workspace);

}  // namespace twinptx::commands
