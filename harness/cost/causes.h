// The rules that only counts can raise.
#pragma once

#include "cost/profile.h"
#include "model/finding.h"

namespace twinptx::cost {

// At most one finding of each rule for each profile, and only those that cost something. The
// profiles are of one kernel, on the same launches. `has_invented_data` makes a note of what rests
// on the values in memory. The findings have their variant, and no kernel, source or architecture.
std::vector<Finding> find_causes(const std::vector<Profile>& profiles, bool has_invented_data);

}  // namespace twinptx::cost
