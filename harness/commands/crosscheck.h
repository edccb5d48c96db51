// `twinptx crosscheck`: runs every variant's cases or whole programs, and compares the results.
#pragma once

#include "pipeline/programs/launch.h"

namespace twinptx::commands {

using pipeline::RunOptions;
using workspace::Workspace;

Report crosscheck(const RunOptions& options, const Workspace& workspace);

}  // namespace twinptx::commands
