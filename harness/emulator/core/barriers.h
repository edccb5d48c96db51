// The barriers of a block, such as __syncthreads() (PTX ISA 9.7.13.1). They count whole warps: the
// lanes of a warp first wait for each other as at any collective, and then arrive as one.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// All of the warp's groups wait at a barrier with the same number.
void arrive_at_barrier(Warp& warp);
// Completes the barriers whose warps have all come or exited.
void resolve_barriers(ThreadBlock& block);

}  // namespace twinptx::emulator
