// Patches, their evidence, and what was tried in vain.
#pragma once

#include "model/report.h"
#include "report/terminal/page.h"

namespace twinptx::report {

// For --suggest, each with its patch.
void write_suggested_fixes(Page& page, const Report& report);

// For `fix`, whose patch is printed by itself. The errors that remain follow.
void write_fixes_and_errors(Page& page, const Report& report);

// "2 patches; 1 error remains"
std::string fix_totals_text(const Report& report);

}  // namespace twinptx::report
