// The TWINPTX_OPERATION facts of model/facts.def: what a kernel reads and writes, its asynchronous
// copies and matrix instructions, and how it synchronises.
#pragma once

#include <optional>

#include "analysis/subject.h"

namespace twinptx::analysis {

// Of the kernel and all that it calls: by its PTX, or else by its SASS. Unknown if it has neither.
std::optional<OperationFacts> measure_operations(const Build& build);

}  // namespace twinptx::analysis
