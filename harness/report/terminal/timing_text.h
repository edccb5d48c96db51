// GPU timings as tables.
#pragma once

#include <vector>

#include "model/timing.h"
#include "report/terminal/page.h"

namespace twinptx::report {

// A table for each case, with a row for each timing and variant.
void write_timings(Page& page, const std::vector<Timing>& timings);

}  // namespace twinptx::report
