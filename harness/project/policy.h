// Applies a project's own decisions to findings: expectations, budgets, severities and waivers.
#pragma once

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

// An expected finding becomes a note, and one that is missing an `expectation` error. A report with
// cases is held to the expectations about run-time rules, and one with kernels to the others.
void apply_expectations(const Session& session, Report& report);

// Budgets, comments in the sources, waivers and severities; then sorts the findings, worst first.
void apply_judgements(const Session& session, Report& report);

// Both, for a command that has no golden to consult in between.
void apply_policy(const Session& session, Report& report);

}  // namespace twinptx::project
