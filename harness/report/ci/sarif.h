// The report as SARIF 2.1.0, for code scanning.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

// What was not checked is in the invocation's notifications.
std::string to_sarif(const Report& report);

}  // namespace twinptx::report
