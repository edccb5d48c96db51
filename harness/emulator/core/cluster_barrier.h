// The barrier of a cluster (PTX ISA 9.7.13.3). It counts threads, which arrive and later wait.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

void arrive_at_cluster_barrier(Warp& warp, Mask lanes, const Site& site);
// Suspends the lanes until the phase in which they have arrived is over.
void wait_at_cluster_barrier(Warp& warp, Mask lanes);
// Ends the phase if all threads that have not exited have arrived.
void resolve_cluster_barrier(Cluster& cluster);

}  // namespace twinptx::emulator
