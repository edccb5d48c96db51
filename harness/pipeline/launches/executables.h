// Which sources are linked and run, so that their kernels need no launch of ours.
#pragma once

#include "pipeline/evaluate.h"
#include "workspace/executables.h"

namespace twinptx::pipeline {

// The test binary and the programs that the sources make, as far as those are to be used. Sources
// that hold only kernels make none.
workspace::Executables own_executables(const Plan& plan, workspace::Invention invention,
                                       const Workspace& workspace);

// The first that does not build the base.
const Variant& first_variant_of_tree(const Plan& plan);

}  // namespace twinptx::pipeline
