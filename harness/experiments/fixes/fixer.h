// From a plan to the patches that have passed their trials.
#pragma once

#include "experiments/fixes/search.h"

namespace twinptx::experiments {

// Each fix builds on those before, until no finding is left that an edit cures. The report has the
// findings that remain. With `applies`, the files are written.
Report fix_sources(const Plan& plan, const FixOptions& options, bool applies,
                   const Workspace& workspace);

// For --suggest: adds a fix for each of the report's errors and warnings that one can be sought
// for. Each patch is against the files as they are.
void suggest_fixes(const Plan& plan, const Workspace& workspace, Report& report);

}  // namespace twinptx::experiments
