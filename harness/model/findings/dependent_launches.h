// The hazards of programmatic dependent launch: a data-race with a kernel that may still be
// running, and the findings of early-load.
#pragma once

#include "model/findings/races.h"

namespace twinptx::findings {

// An access by a kernel or a transfer that has been allowed to start before another kernel ends.
struct EarlyAccess {
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  RacingAccess access;
  bool is_readonly = false;    // a load through the read-only cache, which compilers move freely
  bool is_moved = false;       // the SASS makes it early, and the PTX does not
  bool is_of_library = false;  // both accesses are CUB's or Thrust's own

  std::string other_kernel;
  GpuAccessKind other_kind = GpuAccessKind::write;
  GpuInstruction other;
  bool is_awaited = true;  // griddepcontrol.wait would wait for that kernel
};
Sentences describe(const EarlyAccess& race);
Finding early_access_finding(const EarlyAccess& race);

// A read-only load that can run before griddepcontrol.wait.
struct EarlyLoad {
  enum class Mover : std::uint8_t {
    compiler,  // it is early in the PTX
    ptxas,
    unknown,       // there is no PTX, so it may have been either
    nobody_known,  // nor are there lines, so it may have been the author
  };
  Mover mover = Mover::ptxas;
  bool is_line_guessed = false;
};
Sentences describe(const EarlyLoad& load, const Finding& finding);

}  // namespace twinptx::findings
