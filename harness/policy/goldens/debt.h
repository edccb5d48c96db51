// A finding that is waived or within a budget is no debt: a golden that accepted it would go on
// doing so once the waiver is gone.
#pragma once

#include <vector>

#include "model/report.h"
#include "policy/goldens/coverage.h"
#include "policy/scope.h"
#include "policy/selection.h"

namespace twinptx::policy {

// `report` has not been judged yet.
void leave_out_excused_debt(const Scope& scope, const Report& report,
                            std::vector<Snapshot>& snapshots);

// Adds what running their kernels has shown: the work, and the debt among the new findings.
void add_costs(std::map<Place, CostAgainstGolden> costs, std::span<const Finding> findings,
               std::vector<Snapshot>& snapshots);

}  // namespace twinptx::policy
