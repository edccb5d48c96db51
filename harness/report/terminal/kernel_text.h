// A kernel's facts, with a row for each variant.
#pragma once

#include "model/report.h"
#include "report/terminal/page.h"

namespace twinptx::report {

void write_facts(Page& page, const KernelReport& kernel);

}  // namespace twinptx::report
