// How paths appear in reports.
#pragma once

#include <string>

#include "support/files.h"

namespace twinptx::project {

// Relative to the current folder if the path lies in it, and otherwise as it is.
std::string shown_path(const fs::path& path);

}  // namespace twinptx::project
