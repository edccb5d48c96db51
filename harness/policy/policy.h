// Applies a project's own decisions to findings: severities, waivers and the rest.
#pragma once

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// Budgets, comments in the sources, waivers and severities; then sorts the findings, worst first.
void apply_judgements(const Scope& scope, Report& report);

// Expectations and then judgements, for a command that has no golden to consult in between.
void apply_policy(const Scope& scope, Report& report);

}  // namespace twinptx::policy
