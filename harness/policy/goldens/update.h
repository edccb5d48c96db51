// `twinptx check --update`: rewrites the goldens of what was just built.
#pragma once

#include <string>
#include <vector>

#include "policy/goldens/lineage.h"

namespace twinptx::policy {

// Returns lines that say which kernels got worse, and what was written and removed.
Strings update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage,
                       const Lineage& lineage);

}  // namespace twinptx::policy
