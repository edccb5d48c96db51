// The config's [[expect]] entries.
#pragma once

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// An expected finding becomes a note, and one that is missing an `expectation` error. A report with
// cases is held to the expectations about run-time rules, and one with kernels to the others.
void apply_expectations(const Scope& scope, Report& report);

// Says in one line why a run that shows faults has passed.
void remark_on_expected(Report& report);

}  // namespace twinptx::policy
