// Compares two listings of one kernel.
//
// Lines are aligned with register and label numbers blanked, since one edit renumbers everything
// behind it, and are shown as written. Blanking would hide swapped operands, so an aligned line
// still counts as changed if its operands come from lines that are not aligned with each other.
#pragma once

#include "model/kernel_diff.h"
#include "model/listing.h"

namespace twinptx::diff {

// Fills in the level, verdict, counts, causes, and the hunks or rows.
KernelDiff diff_listings(const Listing& left, const Listing& right, Level level);

}  // namespace twinptx::diff
