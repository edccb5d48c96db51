// Builds a program again with no fused multiply-add, to see whether that explains a mismatch.
#pragma once

#include <functional>

#include "crosscheck/program_run.h"
#include "workspace/plan.h"

namespace twinptx::experiments {

// For ProgramCheck::without_contraction. The first call builds every variant, into `folder`. The
// workspace must outlive the result.
std::function<Program(std::size_t)> without_contraction(workspace::Plan plan, fs::path folder,
                                                        const workspace::Workspace& workspace);

}  // namespace twinptx::experiments
