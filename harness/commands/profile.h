// `twinptx profile`: the counts and the estimate of each kernel, by variant and line.
#pragma once

#include "pipeline/programs/launch.h"

namespace twinptx::commands {

// Its findings explain, and do not gate.
Report profile(const pipeline::RunOptions& options, const workspace::Workspace& workspace);

}  // namespace twinptx::commands
