// Holds what was just built against the goldens.
#pragma once

#include <vector>

#include "model/report.h"
#include "policy/goldens/lineage.h"

namespace twinptx::policy {

// Adds `golden` findings, and turns those that the goldens accept into notes. With `exact`, any
// change of a listing or a digest is an error too.
void hold_against_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage,
                          const Lineage& lineage, bool exact, Report& report);

}  // namespace twinptx::policy
