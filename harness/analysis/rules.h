// Runs the rules that model/rules.def lists as checked. Each is a function in a file of rules/.
#pragma once

#include <vector>

#include "analysis/subject.h"

namespace twinptx::analysis {

using Findings = std::vector<Finding>;

// The findings of every rule about every build, less their kernel, source and architecture.
Findings run_rules(const Subject& subject);

// Those of one checked rule about `build`, which need not be among the subject's. They are not yet
// placed in the source, so a rule that compares facts alone needs no more than those.
Findings run_rule(Rule rule, const Build& build, const Subject& subject);

}  // namespace twinptx::analysis
