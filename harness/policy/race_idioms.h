// Makes one finding of the races that take one cure. An unrolled scan has a race between each two
// of its steps, and a lock with no fence has one for each variable that it guards.
#pragma once

#include <vector>

#include "model/finding.h"

namespace twinptx::policy {

// The races of one kernel and cause belong together if they share a line, or a third has a line of
// each. The first of each variant stays, with the lines of the others as related places, and all
// variants' get one `group`. Comes after the waivers, so that a waived line hides no other.
void fold_race_idioms(std::vector<Finding>& findings);

}  // namespace twinptx::policy
