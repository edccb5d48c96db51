// How warps trade registers, as with setmaxnreg (PTX ISA 9.7.19.5).
//
// On an H200 a block's pool starts empty, and holds only what its warps have given back: one that
// exits keeps its registers. Each quarter of a multiprocessor has a pool of its own, so a warp can
// take only from those whose index is the same modulo 4.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// All counts are of one thread's registers. `at_start` is what the kernel was assembled for.
void lower_registers(Warp& warp, unsigned at_start, unsigned count);
// False if the pool has too few. The warp then has to ask again, in a loop.
bool try_raising_registers(Warp& warp, unsigned at_start, unsigned count);

// For a block that can make no progress. Ends the launch if one of its warps waits for registers.
void stop_if_waiting_for_registers(ThreadBlock& block);

}  // namespace twinptx::emulator
