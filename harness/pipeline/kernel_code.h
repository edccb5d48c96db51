// The listings that a report holds for its readers.
#pragma once

#include <vector>

#include "model/report.h"
#include "pipeline/examine.h"

namespace twinptx::pipeline {

// The PTX and SASS of every examined kernel. Says in `examined.not_checked` if SASS is missing.
std::vector<KernelCode> kernel_code(const EvaluatedTarget& target, Examined& examined,
                                    const std::vector<Variant>& variants,
                                    const Workspace& workspace);

}  // namespace twinptx::pipeline
