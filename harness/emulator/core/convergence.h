// Convergence barriers, by which machine code says where diverged lanes join again.
//
// A barrier is a row in which each lane holds the mask of the lanes that entered the region with
// it. At the region's end they wait for each other at a Collective of the kind `convergence`. That
// is a wish and no promise: lanes go on alone where the others could otherwise never come, as when
// those spin on a lock that these hold.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

inline bool is_converging(const LaneGroup& group) {
  return group.state == LaneGroup::State::waiting &&
         group.collective().kind == Collective::Kind::convergence;
}

// Nobody waits for `lanes` at this barrier any more.
void leave_convergence_barrier(Warp& warp, Word* frame, Slot barrier, Mask lanes);

// For running lanes that may be waiting for others. If they keep doing so, those that wait for them
// at a convergence barrier go on.
void yield_to_waiting_lanes(Warp& warp, Mask lanes);

// For a warp in which no lane is ready. False if none waits at a convergence barrier.
bool release_last_converging(Warp& warp);

}  // namespace twinptx::emulator
