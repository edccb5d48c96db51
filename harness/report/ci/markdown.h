// The report as a pull-request comment or a job summary, in GitHub's Markdown.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

// Worst first, and within a comment's 65,536 characters. What is left out is counted.
std::string to_markdown(const Report& report);

}  // namespace twinptx::report
