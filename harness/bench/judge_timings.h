// From the samples of every variant to medians and verdicts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "results/record.h"

namespace twinptx {

struct TimedVariant {
  std::string name;
  std::vector<RunRecord> rounds;
};

// Adds the timings to the report. The first variant is the baseline of the others. A case that
// failed, or was timed under only some variants, is a failure. With `max_slowdown`, taking more
// than that many times the baseline's time is a finding, and a failure if noise hides the answer.
void judge_timings(const std::vector<TimedVariant>& variants, const std::string& device,
                   std::optional<double> max_slowdown, Report& report);

}  // namespace twinptx
