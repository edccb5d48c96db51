// Gathers what a compiler's maintainers ask for, about the best form of a reduction.
#pragma once

#include "experiments/reduce/reduction.h"
#include "model/bug_report.h"

namespace twinptx::experiments::reduce {

// Other compilers and clang's passes are tried until the deadline.
BugReport write_up(const Reduction& reduction, Clock::time_point deadline);

}  // namespace twinptx::experiments::reduce
