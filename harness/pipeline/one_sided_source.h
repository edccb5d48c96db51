// The portability findings about source that only one of the compilers accepts or honours.
#pragma once

#include "pipeline/targets.h"
#include "support/error.h"

namespace twinptx::pipeline {

// `failure` is the variant's, on a unit of which `built` are the other variants' builds. There is
// no finding unless the other compiler has built it.
std::vector<Finding> rejection_findings(const Failure& failure, const Variant& variant,
                                        const std::vector<Evaluation>& built);

// The attributes and pragmas that the evaluation's compiler ignores. It costs a compile only if the
// user's files name one.
std::vector<Finding> ignored_hint_findings(const Evaluation& evaluation, const std::string& source,
                                           const Workspace& workspace);

// Both kinds.
std::vector<Finding> one_sided_findings(const EvaluatedTarget& target, const Workspace& workspace);
// Likewise for the objects of a plan that is linked.
std::vector<Finding> one_sided_findings(const Plan& plan, const Workspace& workspace);

// The hint of a failed build, which is the spelling that both compilers take if one is known.
std::string hint_for_build(const Error& error);

}  // namespace twinptx::pipeline
