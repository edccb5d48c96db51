// From the PTX of one target under each variant to the orders for the launcher.
#pragma once

#include "launches/orders.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

// Which kernels get a launch, beside those for which one is stated.
struct LaunchChoice {
  Strings launched;            // the names of those that a case or a program has run
  bool is_linked = false;      // its source is a part of a case's or a program's executable
  bool knows_launched = true;  // else any counts as run that such a source uses
};

struct TargetOrders {
  launches::LaunchOrders orders;                      // with the sides, the types and the kernels
  std::vector<std::shared_ptr<const PtxCode>> files;  // the Nth is called "N.ptx" in the orders
  Strings cubins;                                     // by side, if they are needed
  Limits not_checked;
  std::vector<Failure> failures;
  Strings kernel_names;  // of all that the working tree has
};

// Each side needs PTX, or a cubin if the settings let SASS run.
TargetOrders make_orders(const Plan& plan, const EvaluatedTarget& target,
                         const launches::LaunchSettings& settings, const LaunchChoice& choice,
                         const Workspace& workspace);

}  // namespace twinptx::pipeline
