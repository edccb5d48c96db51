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

}  // namespace twinptx::report
