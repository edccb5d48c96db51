// The static rules, one in each file of this folder.
#pragma once

#include "analysis/rules.h"

namespace twinptx::analysis {

Findings check_local_memory(const Build& build, const Subject& subject);
Findings check_param_copy(const Build& build, const Subject& subject);
Findings check_register_spill(const Build& build, const Subject& subject);
Findings check_narrow_access(const Build& build, const Subject& subject);
Findings check_generic_address(const Build& build, const Subject& subject);
Findings check_lost_readonly(const Build& build, const Subject& subject);
Findings check_fp64(const Build& build, const Subject& subject);
Findings check_call(const Build& build, const Subject& subject);
Findings check_slow_division(const Build& build, const Subject& subject);
Findings check_precision(const Build& build, const Subject& subject);
Findings check_occupancy(const Build& build, const Subject& subject);

}  // namespace twinptx::analysis
