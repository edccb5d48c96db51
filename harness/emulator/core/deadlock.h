// Ends a launch that would never end by itself, and says where its threads wait.
#pragma once

#include <span>

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// The lane has reached Settings::loop_limit.
[[noreturn]] void stop_runaway(Warp& warp, unsigned lane);
// The block repeats itself, and reads nothing that could make it stop.
[[noreturn]] void stop_endless_loop(ThreadBlock& block);
// No thread of these blocks can go on, or they only repeat themselves.
[[noreturn]] void stop_deadlock(std::span<ThreadBlock* const> blocks, bool blocks_remain);

}  // namespace twinptx::emulator
