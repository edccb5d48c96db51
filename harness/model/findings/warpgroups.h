// Misuse of what a warpgroup does together: wgmma and setmaxnreg.
#pragma once

#include <vector>

#include "model/findings/emulation.h"

namespace twinptx::findings {

// A warp has issued a wgmma that another of its warpgroup never will.
struct PartialWarpgroup {
  GpuThread thread;
  unsigned absent_warp = 0;
  bool has_exited = false;  // or else the block has no such warp
};
Sentences describe(const PartialWarpgroup& partial);

// An instruction has touched a register of a wgmma that is in flight.
struct RegisterInFlight {
  GpuThread thread;
  GpuInstruction product;
  bool is_accumulator = false;  // or else it holds A
  bool is_derived = false;      // the register only follows from it, by arithmetic
  bool writes = false;
  bool is_committed = false;
};
Sentences describe(const RegisterInFlight& touch);
std::vector<Related> related_places(const RegisterInFlight& touch);

struct MissingProductFence {
  GpuThread thread;
  std::optional<GpuInstruction> writer;  // nothing if the thread has run no fence at all
};
Sentences describe(const MissingProductFence& missing);
std::vector<Related> related_places(const MissingProductFence& missing);

// The counts of these two are of one thread's registers.
struct EmptyRegisterPool {
  GpuThread thread;
  unsigned held = 0;
  unsigned wanted = 0;
  unsigned spare = 0;
};
Sentences describe(const EmptyRegisterPool& empty);

struct WrongRegisterDirection {
  GpuThread thread;
  unsigned held = 0;
  unsigned wanted = 0;
};
Sentences describe(const WrongRegisterDirection& wrong);

}  // namespace twinptx::findings
