// One kernel's facts, a row for each variant.
#pragma once

#include "model/report.h"
#include "report/page.h"

namespace twinptx::report {

// Whether the variants differ in a figure, or in the widths that they use. Counts of accesses
// follow unrolling, and make no difference.
bool variants_differ(const KernelReport& kernel);

void write_facts(Page& page, const KernelReport& kernel);

}  // namespace twinptx::report
