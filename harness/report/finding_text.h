// Findings in the manner of compiler diagnostics.
#pragma once

#include <vector>

#include "model/finding.h"
#include "report/page.h"
#include "report/short_names.h"

namespace twinptx::report {

// Findings that differ only in variant or architecture are written once.
void write_findings(Page& page, const std::vector<const Finding*>& findings,
                    const ShortNames& names);

// "file:line", or as much of it as is known.
std::string location_text(const Location& location);

}  // namespace twinptx::report
