// Finds, in the user's own sources, the fault that is to be reduced.
#pragma once

#include "experiments/reduce/fault.h"
#include "pipeline/programs/launch.h"

namespace twinptx::experiments::reduce {

struct FoundFault {
  Fault fault;
  Unit unit;  // with all the flags that the variants share
  launches::FixedLaunch launch;
  Sighting sighting;
};

// In the kernels that the workspace selects. A program's launches are tried until the deadline.
// Throws if no finding of the rule tells the variants apart.
FoundFault find_fault(workspace::Plan plan, Rule rule, const pipeline::RunOptions& options,
                      Clock::time_point deadline, const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
