// Runs a launch: decides which blocks are resident, and which lanes of which warp run next.
//
// The schedule is cooperative and deterministic. It depends on the program and the seed alone, and
// any thread that could make progress on a GPU makes progress here. It has three levels.
//
// Lanes: minimum-PC reconvergence. A warp runs one instruction for all its lanes at once. When a
// branch parts them, each side becomes a LaneGroup with a program counter of its own. The group in
// the deepest call runs first, and among those the one with the lowest program counter; it stops
// where it catches up with another, and the two merge. Front ends order code so that a join comes
// after all its branches, so lanes reconverge at the earliest place, and no reconvergence stack is
// needed. That rule alone would starve a lane that holds a lock while its neighbours spin. So, like
// the independent thread scheduling of Volta, a group yields to the others at a backward branch if
// it has polled flags in vain, or if the warp's time slice is over. This is in interpreter.cpp.
//
// Machine code says itself where its lanes reconverge, and there groups merge nowhere else: see
// convergence.h.
//
// Warps: round-robin with time slices. In each round, every warp of every resident block runs until
// it exits, waits at a barrier, yields, or has used up its slice, which counts backward branches
// and calls. A warp that a barrier releases goes on in the same round.
//
// Blocks: admission on demand. One block runs to its end before the next starts, which keeps memory
// small and caches warm. When a round ends no block and the resident ones seem to wait for
// something, their number doubles, up to what a large GPU would hold. A cooperative launch has all
// its blocks resident from the start.
//
// Clusters: where a launch has them, a whole cluster takes the place of a block in all this. When
// none of its warps can run, the bulk copies for which they wait land (see bulk_copies.h).
//
// A launch that would never end is stopped:
// - at once, if all the warps of a cluster wait at barriers and collectives;
// - as a livelock, if every resident block repeats its state while nothing is written, and no more
//   can be admitted (see cycle_detector.h);
// - as an endless loop, if a block repeats its state and reads nothing that could reach a branch;
// - failing such proof, when a warp has reached Settings::loop_limit.
//
// A launch that has based a branch on memory which the host can write may be waiting for the host.
// If it may pause, it does so in place of a livelock, and after every few thousand polls.
//
// A seed other than 0 explores another schedule: it shuffles the blocks, keeps four resident,
// rotates the order of warps and of lanes, and preempts warps at random memory accesses.
// Settings::order gives two more, with no chance in them.
#pragma once

#include "emulator/core/worker.h"

namespace twinptx::emulator {

class Scheduler;

// One launch, from its start to its end. The grid and the worker must outlive it.
class GridRun {
 public:
  GridRun(const Grid& grid, Worker& worker);
  GridRun(const GridRun&) = delete;
  GridRun& operator=(const GridRun&) = delete;
  ~GridRun();

  // Runs blocks on the calling thread, up to the end or a pause. A fault adds to the worker's
  // findings and ends the launch. Throws Error for what the emulator cannot do.
  LaunchResult proceed(bool may_pause);

 private:
  const Grid& grid_;
  Worker& worker_;
  LaunchScope scope_;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace twinptx::emulator
