// The cuts that take a few compiles: other kernels, unused declarations, headers and flags.
#pragma once

#include "experiments/reduce/finder.h"
#include "experiments/reduce/reduction.h"

namespace twinptx::experiments::reduce {

// The source and its own headers as one text, with the macros of its flags at the top.
Specimen flattened(const FoundFault& found, const Workspace& workspace);

// The reduction's best is what `flattened` gave. Throws if not even that shows the fault.
void make_cheap_cuts(Reduction& reduction, Clock::time_point deadline);

}  // namespace twinptx::experiments::reduce
