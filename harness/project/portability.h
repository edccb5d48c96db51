// What stands between a source and a real build with the other compiler.
#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "project/compilation.h"

namespace twinptx::project {

// A finding about code names `source`. One about flags names none, since a project's files share
// it.
std::vector<Finding> portability_findings(const Compilation& compilation,
                                          const std::string& source);

}  // namespace twinptx::project
