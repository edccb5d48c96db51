// --out FORMAT=PATH
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/report.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::cli {

using Outputs = std::vector<std::pair<std::string, fs::path>>;

Strings output_formats();

// Both throw for a format that does not exist.
Outputs parse_outputs(const Strings& settings);
Outputs checked_outputs(Outputs outputs);

// Returns whether one of them went to the standard output.
bool write_outputs(const Outputs& outputs, const Report& report);

}  // namespace twinptx::cli
