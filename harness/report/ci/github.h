// The workflow commands by which a job's log puts annotations on a pull request.
#pragma once

#include <string>
#include <string_view>

#include "model/report.h"

namespace twinptx::report {

// For what was not checked, and for errors and warnings, worst first.
std::string to_annotations(const Report& report);

// The same text, changed so that GitHub takes no line of it for a workflow command.
std::string without_workflow_commands(std::string_view text);

}  // namespace twinptx::report
