// report.md of a bug report, to be pasted into a compiler's tracker.
#pragma once

#include "model/bug_report.h"

namespace twinptx::report {

std::string bug_markdown(const BugReport& report);

}  // namespace twinptx::report
