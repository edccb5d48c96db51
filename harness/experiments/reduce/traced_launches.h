// The launches that a program or its test cases make of one kernel, each with all that it reads.
#pragma once

#include "experiments/reduce/fault.h"
#include "pipeline/programs/launch.h"

namespace twinptx::experiments::reduce {

// Returns whether to go on.
using LaunchVisitor = std::function<bool(const launches::FixedLaunch&)>;

// Builds the executable under its first variant, and runs it on the emulator. Buffers get the names
// of the parameters that lead to them.
void visit_traced_launches(workspace::Plan executable, const std::string& symbol,
                           const Strings& parameter_names, const pipeline::RunOptions& options,
                           const Workspace& workspace, const LaunchVisitor& visit);

}  // namespace twinptx::experiments::reduce
