// `twinptx check --update`: rewrites the goldens of what was just built.
#pragma once

#include <string>
#include <vector>

#include "project/coverage.h"

namespace twinptx::project {

// Returns lines that say which kernels got worse, and what was written and removed.
Strings update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage);

}  // namespace twinptx::project
