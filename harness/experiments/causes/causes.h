// Whose fault a mismatch or a memory fault is: see docs/causes.md. Each function adds to the
// findings of a report that has not met the config yet, and adds undefined-behaviour findings and
// what could not be checked.
#pragma once

#include "experiments/causes/rerun.h"

namespace twinptx::experiments {

enum class ExecutableKind : std::uint8_t { whole_program, cases };

// `report` has what came of running the plan's executables, and nothing else.
void explain_executable(const Plan& plan, ExecutableKind kind, const pipeline::RunOptions& options,
                        const LaunchOptions& launch, const Workspace& workspace, Report& report);

// For the report's launches, whose findings are those from `first_finding` on.
void explain_launches(const Plan& plan, std::size_t first_finding,
                      const pipeline::RunOptions& options, const launches::LaunchSettings& settings,
                      const Workspace& workspace, Report& report);

// For commands that run launches to count them, once the config has been applied. It only adds the
// cause to those memory faults that are errors.
void explain_counted_faults(const Plan& plan, const Workspace& workspace, Report& report);

// For inputs that cannot be built again.
void note_missing_sources(const pipeline::RunOptions& options, const Workspace& workspace,
                          Report& report);

}  // namespace twinptx::experiments
