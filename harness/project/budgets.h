// The config's [[budget]] entries.
#pragma once

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

// The facts that a budget can limit.
Strings budget_facts();

// A kernel past a limit gets a `budget` error, and one within it is excused from that cost's rules.
void apply_budgets(const Session& session, Report& report);

}  // namespace twinptx::project
