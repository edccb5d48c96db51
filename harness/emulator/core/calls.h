// Activations and the stack: calls, returns, and the start and end of threads.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// Puts all the warp's live lanes at the first micro-op.
void start_kernel(Warp& warp, const Code& code);

// In these three, `group` is not among the warp's groups.
void call_function(Warp& warp, const LaneGroup& group);
void leave_function(Warp& warp, const LaneGroup& group);
void exit_threads(Warp& warp, const LaneGroup& group);

// Makes the stack reach `end`, or stops the launch.
void extend_stack(Warp& warp, Activation& activation, std::uint64_t end, Mask lanes);

}  // namespace twinptx::emulator
