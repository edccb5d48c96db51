// From the launcher's samples to the report's timings.
#pragma once

#include "pipeline/launches/launch_kernels.h"

namespace twinptx::pipeline {

// Past `max_slowdown`, an invented launch gives a warning and a stated one an error.
void judge_launch_timings(const std::vector<LaunchedKernel>& kernels, const std::string& device,
                          std::optional<double> max_slowdown, Report& report);

}  // namespace twinptx::pipeline
