// The report as JUnit XML, for the test views of GitLab, Jenkins and the like.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

// A test for each kernel under each variant, and for each case. A finding of severity error is a
// <failure>, what could not be done an <error>, and what else was not checked is <skipped>.
std::string to_junit(const Report& report);

}  // namespace twinptx::report
