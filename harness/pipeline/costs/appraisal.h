// From the counts of one target's kernels to their costs and findings.
#pragma once

#include "pipeline/costs/runs.h"

namespace twinptx::pipeline {

using policy::FindingsByPlace;

struct Appraisal {
  std::vector<KernelCost> costs;
  std::vector<LaunchReport> launches;
  std::vector<Finding> findings;  // the new ones
  CostsForGoldens for_goldens;
  Limits not_checked;
  std::vector<Failure> failures;
};

struct AppraisalContext {
  const EvaluatedTarget* target;  // null for executables that are built already
  const std::vector<Variant>& variants;
  const FindingsByPlace& findings;  // of the survey; those of this target get their cost
  const CostRequest& request;
  const Workspace& workspace;
};

Appraisal appraise(TargetRuns runs, const AppraisalContext& context);

}  // namespace twinptx::pipeline
