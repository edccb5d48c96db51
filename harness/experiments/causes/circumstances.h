// What a user should know before a mismatch is taken to a compiler's maintainers.
#pragma once

#include "experiments/causes/inquiry.h"
#include "model/findings/explanations.h"

namespace twinptx::experiments {

// Adds how the variants' builds may differ by design, and the words for `twinptx reduce`.
// `kernel_lines` are those of the kernels that have a mismatch.
void add_circumstances(const Inquiry& inquiry, const std::set<Location>& kernel_lines,
                       const Workspace& workspace, findings::Unexplained& unexplained);

}  // namespace twinptx::experiments
