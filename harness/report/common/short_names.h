// Kernel names that fit on a screen and still tell the kernels of a report apart.
#pragma once

#include <map>
#include <string>

#include "model/report.h"

namespace twinptx::report {

// By full name, for every name in the report.
using ShortNames = std::map<std::string, std::string>;

ShortNames short_names(const Report& report);

}  // namespace twinptx::report
