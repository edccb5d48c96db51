// Makes the fixed launch smaller: fewer threads, shorter buffers, and zeros where they will do.
#pragma once

#include "experiments/reduce/reduction.h"

namespace twinptx::experiments::reduce {

void shrink_launch(Reduction& reduction, Clock::time_point deadline);

}  // namespace twinptx::experiments::reduce
