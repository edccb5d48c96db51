// Lanes of a warp that wait for each other, as at __syncwarp() or a shuffle (PTX ISA 9.7.13).
//
// A group waits until every live lane of its mask stands at a collective of the same kind with the
// same mask. It need not be the same instruction. Lanes that have exited are never waited for.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// In these two, `group` stands at a collective and is not among the warp's groups.

// Runs the collective at once if the group holds all the lanes that it waits for.
bool run_collective_alone(Warp& warp, LaneGroup group);
void wait_at_collective(Warp& warp, const LaneGroup& group);

// Lets lanes go on whose partners have all come or exited.
void resolve_collectives(Warp& warp);

// For lanes that are together already: all that they did before is ordered before all that follows.
void synchronize_lanes(Warp& warp, Mask lanes);

// For an Exchange in which `lane` reads from `source`, a lane that takes no part.
void report_absent_source(Warp& warp, const LaneGroup& group, unsigned lane, unsigned source);

}  // namespace twinptx::emulator
