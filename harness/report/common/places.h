// How the formats name a file and a line.
#pragma once

#include <string>
#include <string_view>

#include "model/report.h"

namespace twinptx::report {

// "file:line", or as much of it as is known.
std::string location_text(const Location& location);

// The finding's line, or else its source. The file may be empty.
Location place_in_source(const Finding& finding);

std::string repository_path(const Report& report, const std::string& file);

// "3-5, 9", of lines in ascending order.
std::string line_ranges(const std::vector<int>& lines);
// "line 3" or "lines 3-5, 9"
std::string lines_text(const std::vector<int>& lines);

}  // namespace twinptx::report
