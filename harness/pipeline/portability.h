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

}  // namespace twinptx::pipeline
