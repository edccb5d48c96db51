// From a plan to a report of facts and findings.
#pragma once

#include <functional>

#include "pipeline/examine.h"
#include "pipeline/unoptimized.h"
#include "policy/scope.h"

namespace twinptx::pipeline {

struct Survey {
  Report report;  // its findings have their default severities
  policy::UserFiles files;
  UnoptimizedBuilds unoptimized;
};

// Called from several threads, while a target's code is still in memory.
using Inspector = std::function<void(const EvaluatedTarget&, Examined&)>;

// Evaluates and examines every target.
Survey survey(Subcommand command, const Plan& plan, const Workspace& workspace,
              const Inspector& inspect = {});

// Adds a failure if nothing failed, and yet no kernel was found or a glob of --kernel met none.
void require_kernels(const Strings& found, const Workspace& workspace, Report& report);

}  // namespace twinptx::pipeline
