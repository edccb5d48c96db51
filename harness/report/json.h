// The JSON report. Keys are only ever added; an unknown figure is null.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

std::string to_json(const Report& report);

}  // namespace twinptx::report
