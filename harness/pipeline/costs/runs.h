// Runs the kernels of one target for their counts: on their stated launches, else on their cases,
// else on invented launches.
#pragma once

#include "pipeline/costs/costs.h"
#include "pipeline/costs/disassembly.h"
#include "pipeline/costs/executables.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

struct KernelRun {
  Workload workload = Workload::none;
  launches::KernelOutcome outcome;
};

struct TargetRuns {
  std::vector<KernelRun> kernels;
  Limits not_checked;
  std::vector<Failure> failures;
};

// `executable` is the one that holds the target's unit, or null.
TargetRuns run_kernels(const Plan& plan, const EvaluatedTarget& target,
                       const CountedExecutable* executable, const CostRequest& request,
                       SharedDisassembly& disassembly, const Workspace& workspace);

}  // namespace twinptx::pipeline
