// Writes launches out as test cases, to start a regression test from.
#pragma once

#include "pipeline/launches/launch_kernels.h"

namespace twinptx::pipeline {

// The file includes the kernels' source. Throws if it exists, or if they are of several sources.
void write_case_file(const fs::path& path, const std::vector<LaunchedKernel>& kernels,
                     Report& report);

}  // namespace twinptx::pipeline
