// Decides how far two listings agree. Every verdict short of `changed` is a proof, so it errs
// towards `changed`.
#pragma once

#include "model/kernel_diff.h"
#include "model/listing.h"

namespace twinptx::diff {

Verdict judge(const Listing& left, const Listing& right);

}  // namespace twinptx::diff
