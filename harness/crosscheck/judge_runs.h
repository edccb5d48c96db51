// From the results of every variant to verdicts and findings.
#pragma once

#include <vector>

#include "crosscheck/test_run.h"
#include "model/report.h"

namespace twinptx {

// Takes two runs or more. The report is clean only if every case that ran did so under every
// variant and passed, at least one had values to compare, and all values agree.
Report judge_runs(const std::vector<TestRun>& runs);

}  // namespace twinptx
