// Runs one warp. scheduler.h tells how its diverged lanes take turns and reconverge.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// Returns when no lane is ready, or the warp has been preempted.
void run_warp(Warp& warp);

}  // namespace twinptx::emulator
