// The types of kernels' parameters, from libclang. That costs about as much as a compile, so it is
// asked only where a mangled name does not tell, and its answer is cached.
#pragma once

#include "launches/orders.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

bool needs_declarations(const launches::KernelOrder& kernel);

// Of the working tree or of the base. Empty if the target has no such source, or no libclang can
// parse it.
DeclaredTypes read_parameter_types(const EvaluatedTarget& target, bool of_base,
                                   const Workspace& workspace);

}  // namespace twinptx::pipeline
