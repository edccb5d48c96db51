// What is still checked of a program that a closed library, such as cuBLAS, has stopped.
#pragma once

#include "pipeline/programs/launch.h"

namespace twinptx::commands {

// If the report tells of a failure, and the executable loads such a library, gives the kernels of
// the workspace's inputs that have not run launches of their own.
void launch_own_kernels(const fs::path& executable, const pipeline::RunOptions& options,
                        const workspace::Workspace& workspace, Report& report);

}  // namespace twinptx::commands
