// What stands between a source and a real build with the other compiler.
#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// A finding about code names `source`. One about flags names none, since a project's files share
// it.
std::vector<Finding> portability_findings(const Evaluation& evaluation, const std::string& source);

// What may explain a mismatch of the plan's programs: sources that ask for nvcc's version, and that
// clang built without it. Their objects must have been built.
std::vector<Finding> version_macro_findings(const Plan& plan, const Workspace& workspace);

}  // namespace twinptx::pipeline
