#include "analysis/rules/checks.h"

namespace twinptx::analysis {

Findings check_early_load(const Build& /*build*/, const Subject& /*subject*/) { return {}; }

}  // namespace twinptx::analysis
