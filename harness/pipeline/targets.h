// Evaluates the targets of a plan in parallel, and hands each on as soon as it is whole, so that
// only a few are in memory at once.
#pragma once

#include <functional>
#include <vector>

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// One unit for one architecture, under every variant.
struct EvaluatedTarget {
  std::size_t index = 0;  // in Plan::targets
  const Unit* unit = nullptr;
  std::string arch;
  std::vector<Evaluation> sides;    // of the variants that built, in their order
  bool is_complete = true;          // none failed
  std::vector<Finding> rejections;  // of what one compiler built and the other did not
};

// For an experiment, which has no use for a part: the Error of the first variant that fails is
// thrown.
EvaluatedTarget evaluate_whole_target(const Unit& unit, const std::vector<Variant>& variants,
                                      const std::string& arch, Stage stage,
                                      const Workspace& workspace);

using TargetVisitor = std::function<void(const EvaluatedTarget&)>;

// `visit` is called from several threads, once for each target of which a variant built. An Error
// in a build or in `visit` stops nothing else, and is among the failures that are returned.
std::vector<Failure> evaluate_targets(const Plan& plan, Stage stage, const Workspace& workspace,
                                      const TargetVisitor& visit);

}  // namespace twinptx::pipeline
