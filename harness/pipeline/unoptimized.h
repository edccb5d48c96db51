// In code that was built without optimisation the rules find much, and none of it is in the code
// that ships. So one finding says that, and stands for the others.
#pragma once

#include <map>
#include <tuple>

#include "model/findings/optimization.h"
#include "model/report.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

// By source, variant and architecture.
using UnoptimizedBuilds =
    std::map<std::tuple<std::string, std::string, std::string>, findings::NoOptimization>;

UnoptimizedBuilds unoptimized_builds(const EvaluatedTarget& target);

// One for each reason.
std::vector<Finding> unoptimized_findings(const UnoptimizedBuilds& builds);

// Removes the rules' findings in and against those builds, and gives the finding that stands for
// them their worst severity. It comes after waivers and goldens, and so changes no status. If that
// finding is waived, the others stay.
void fold_unoptimized(const UnoptimizedBuilds& builds, Report& report);

}  // namespace twinptx::pipeline
