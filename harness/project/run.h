// `twinptx run`: one program on the emulator, with memory and race checks.
#pragma once

#include "project/execution.h"

namespace twinptx::project {

struct RunResult {
  Report report;
  int program_status = 0;
};

// The session's one input is an executable or a source. It gets our own standard streams.
RunResult run(const RunOptions& options, Session& session);

}  // namespace twinptx::project
