// `twinptx check --update`: rewrites the goldens of what was just built.
#pragma once

#include <string>
#include <vector>

#include "project/coverage.h"

namespace twinptx::project {

// Returns a line that says what was written and removed.
std::string update_goldens(std::vector<Snapshot> snapshots, const Coverage& coverage);

}  // namespace twinptx::project
