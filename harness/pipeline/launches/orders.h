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
  // May change the kernels that were chosen, before anything is fetched for them.
  std::function<void(std::vector<launches::KernelOrder>&)> revise;
};

struct TargetOrders {
  launches::LaunchOrders orders;                      // with the sides, the types and the kernels
  std::vector<std::shared_ptr<const PtxCode>> files;  // the Nth is called "N.ptx" in the orders
  Strings cubins;                                     // by side, if they are needed
  // Of a cubin, or empty. It is asked only if the launcher has to start, and may be null.
  std::function<std::string(std::string_view cubin)> disassembly_of;
  Limits unmet_comments;  // that state a launch of no kernel
  Limits absent_kernels;  // that some variant lacks
  std::vector<Failure> failures;
  Strings kernel_names;  // of all that the working tree has
};

// Each side needs PTX, or a cubin if the settings let SASS run.
TargetOrders make_orders(const Plan& plan, const EvaluatedTarget& target,
                         const launches::LaunchSettings& settings, const LaunchChoice& choice,
                         const Workspace& workspace);

// The largest block with which the source launches a kernel, or which is stated for it.
struct KnownBlock {
  std::int64_t threads = 0;
  bool is_certain = false;  // no launch has a block that is known only at run time
};

// By the kernel's symbol.
std::map<std::string_view, KnownBlock> known_blocks(const Evaluation& evaluation,
                                                    const Workspace& workspace);

}  // namespace twinptx::pipeline
