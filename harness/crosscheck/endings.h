// The findings about builds of a program that did not end with status 0.
#pragma once

#include <vector>

#include "crosscheck/program_run.h"
#include "model/findings/programs.h"

namespace twinptx {

// By a signal that says nothing about the program's own code, such as that of a time limit.
bool was_killed_from_outside(const Outcome& outcome);

Finding program_failure(const Program& program, const ProgramRun& run,
                        const LaunchOptions& options);

// Whether two such runs ended in the same way, at the same line.
bool fail_alike(const ProgramRun& a, const ProgramRun& b, const LaunchOptions& options);

// Makes one finding of those for builds that failed alike, unless the config has treated them
// differently.
void merge_alike_failures(std::vector<Finding>& findings);

}  // namespace twinptx
