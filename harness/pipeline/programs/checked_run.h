// Runs one program with our own standard streams, and reports what the emulator found in it.
#pragma once

#include "crosscheck/backend.h"
#include "crosscheck/program_run.h"

namespace twinptx::pipeline {

// Adds one entry to the report's cases, with findings, failures and what was not checked. Returns
// the program's own exit status.
int run_with_checks(const Program& program, const Backend& backend, LaunchOptions launch,
                    Report& report);

}  // namespace twinptx::pipeline
