// A kernel's facts, with a row for each variant.
#pragma once

#include "report/common/costs.h"
#include "report/terminal/page.h"

namespace twinptx::report {

// `costs` is null if it was not run.
void write_facts(Page& page, const KernelReport& kernel, const KernelCosts* costs);

}  // namespace twinptx::report
