// Runs every variant's executable, and compares the results.
#pragma once

#include <vector>

#include "crosscheck/judge_program.h"
#include "pipeline/programs/launch.h"

namespace twinptx::pipeline {

// Test binaries and results folders, case by case.
Report compare_cases(const std::vector<Program>& binaries, const LaunchOptions& launch,
                     const Workspace& workspace);

// For judge_program. Throws if the options do not suit a whole program.
ProgramCheck program_check(std::string name, std::vector<Program> builds, const RunOptions& options,
                           const LaunchOptions& launch, const Workspace& workspace);

// The inputs are executables or results folders, one for each variant.
Report compare_ready_made(const RunOptions& options, const Workspace& workspace);

}  // namespace twinptx::pipeline
