// The config's [[budget]] entries.
#pragma once

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// A kernel past a limit gets a `budget` error, and one within it is excused from that cost's rules.
void apply_budgets(const Scope& scope, Report& report);

}  // namespace twinptx::policy
