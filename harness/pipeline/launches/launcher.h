// Starts the launcher for the kernels of one target, a few at a time and in parallel. What comes
// of them on the emulator is cached by the hash of their code and their orders.
#pragma once

#include "pipeline/launches/orders.h"

namespace twinptx::pipeline {

// One for each kernel of the orders.
std::vector<launches::KernelOutcome> run_launcher(const TargetOrders& orders,
                                                  const EvaluatedTarget& target,
                                                  const Workspace& workspace);

}  // namespace twinptx::pipeline
