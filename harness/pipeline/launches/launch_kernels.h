// Runs kernels with no host program: on the launches that are stated for them, or else on invented
// ones.
#pragma once

#include "launches/orders.h"
#include "pipeline/evaluate.h"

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
  Strings variants;  // by side
  launches::KernelOutcome outcome;
};

struct LaunchedKernels {
  std::vector<LaunchedKernel> kernels;  // in the order of the plan
  std::vector<Failure> build_failures;
  Report report{};  // the launches, findings, failures and limits of them all
};

LaunchedKernels launch_kernels(const Plan& plan, const LaunchRequest& request, const Workspace& workspace);

// Whether a header of the source gives it cases, tests or a main. False if it does not build.
bool has_entry_in_header(const Plan& plan, const Unit& unit, const Workspace& workspace);

}  // namespace twinptx::pipeline
