// What the timings say about a finding in the code.
#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/timing.h"

namespace twinptx {

// "1.65 times slower than nvcc in copy: 1 GiB", from the timing in which the finding's kernel fares
// worst against a variant without the finding. Empty if there is no such timing.
std::string measured_cost(const Finding& finding, const std::vector<Timing>& timings);

}  // namespace twinptx
