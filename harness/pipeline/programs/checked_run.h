// Runs one program with our own standard streams, and reports what the emulator found in it.
#pragma once

#include "crosscheck/backend.h"
#include "crosscheck/program_run.h"

namespace twinptx::pipeline {

struct CheckedRun {
  Outcome outcome;
  std::optional<Finding> failure;  // for a status other than 0 that the report does not explain
};

// Adds one entry to the report's cases, with findings, failures and what was not checked.
CheckedRun run_with_checks(const Program& program, const Backend& backend, LaunchOptions launch,
                           Report& report);

// Fails a report that is clean though the program failed, and then returns the program's status;
// else 0. It comes after the config has been applied, since no waiver changes that status.
int report_own_status(const CheckedRun& run, Report& report);

}  // namespace twinptx::pipeline
