// `twinptx run`: one program on the emulator, with memory and race checks.
#pragma once

#include "pipeline/programs/launch.h"

namespace twinptx::commands {

using pipeline::RunOptions;
using workspace::Workspace;

struct RunResult {
  Report report;
  int program_status = 0;  // 0 unless it is all that fails the report
};

// The workspace's one input is an executable or a source. It gets our own standard streams.
RunResult run(const RunOptions& options, const Workspace& workspace);

}  // namespace twinptx::commands
