// The report as a pull-request comment or a job summary, in GitHub's Markdown.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

// GitHub's limit for a comment. It counts characters, which are never more than bytes.
inline constexpr std::size_t comment_bytes = 65'536;

// Worst first, and within a comment's limit. What is left out is counted.
std::string to_markdown(const Report& report);

// The verdict and those counts are always there, even if they take more than `most_bytes`.
std::string to_markdown_within(const Report& report, std::size_t most_bytes);

}  // namespace twinptx::report
