// A finding that is waived or within a budget is no debt: a golden that accepted it would go on
// doing so once the waiver is gone.
#pragma once

#include <vector>

#include "model/report.h"
#include "policy/goldens/coverage.h"
#include "policy/scope.h"

namespace twinptx::policy {

// `report` has not been judged yet.
void leave_out_excused_debt(const Scope& scope, const Report& report,
                            std::vector<Snapshot>& snapshots);

}  // namespace twinptx::policy
