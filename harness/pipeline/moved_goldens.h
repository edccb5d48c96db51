// Finds the goldens of a library's members that are stored under another name than the member has
// today. A member may be named after a kernel that it has lost, or a golden after a position.
#pragma once

#include <map>

#include "pipeline/evaluate.h"
#include "policy/goldens/coverage.h"

namespace twinptx::pipeline {

// From a member's key, at which there is no golden, to the golden of the same file that belongs to
// no member and shares the most kernels with it. `sources` has each unit's name in the goldens.
std::map<golden::Key, golden::Key> find_moved_goldens(const Plan& plan,
                                                      const std::vector<fs::path>& sources,
                                                      const fs::path& golden_folder);

}  // namespace twinptx::pipeline
