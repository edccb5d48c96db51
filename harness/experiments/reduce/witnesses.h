// Makes sure that a fault in a launch is the compiler's, and chooses the builds that keep it so.
#pragma once

#include "experiments/reduce/fault.h"

namespace twinptx::experiments::reduce {

// A clang with the variant's flags: its own compiler, if that is one. Nothing if none is installed.
std::optional<Variant> under_clang(Variant variant, const Workspace& workspace);

// The launch shows the fault. Of two variants that differ, the one that is at odds with its own
// unoptimised build becomes the bad one. Throws if the source is to blame.
Fault with_witnesses(Fault fault, const Unit& unit, const launches::FixedLaunch& launch,
                     const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
