// Findings about accesses whose cause lies where their pointer was made.
#pragma once

#include <vector>

#include "analysis/subject.h"

namespace twinptx::analysis {

// One finding per pointer, at its declaration if it is a local, and else at its access. The
// accesses are related lines.
std::vector<Finding> findings_by_pointer(const SitesByLine& accesses, const SourceFiles& sources);

}  // namespace twinptx::analysis
