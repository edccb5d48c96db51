// Finds the pass of clang's optimiser with which a fault comes, by -opt-bisect-limit.
#pragma once

#include "experiments/reduce/reduction.h"
#include "model/bug_report.h"

namespace twinptx::experiments::reduce {

// The bad variant is a clang. Throws if it does not build with some limit.
Bisection bisect_passes(const Reduction& reduction, Clock::time_point deadline);

}  // namespace twinptx::experiments::reduce
