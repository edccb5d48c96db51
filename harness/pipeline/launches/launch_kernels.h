// Runs kernels with no host program: on the launches that are stated for them, or else on invented
// ones.
#pragma once

#include "launches/orders.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

struct LaunchRequest {
  launches::LaunchSettings settings;
  // The sources of cases and programs. Their kernels get a launch only if one is stated, or if
  // they are not among `launched`.
  std::vector<fs::path> linked;
  std::optional<Strings> launched;  // unknown on a GPU
};

struct LaunchedKernel {
  std::string source;  // as the report calls it
  fs::path path;
  launches::KernelOutcome outcome;
};

// Adds their launches, findings, failures and limits to the report, and returns them in the order
// of the plan. Beside cases or programs, a source that does not build is only listed.
std::vector<LaunchedKernel> launch_kernels(const Plan& plan, const LaunchRequest& request,
                                           const Workspace& workspace, Report& report);

// Several ready-made files are builds of one source, as they are for `diff`, if they have kernels
// of the same names.
std::optional<EvaluatedTarget> as_builds_of_one_source(const Plan& plan,
                                                       const Workspace& workspace);

}  // namespace twinptx::pipeline
