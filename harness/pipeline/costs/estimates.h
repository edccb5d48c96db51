// Puts estimates beside what `diff` and `bench` show.
#pragma once

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// Gives the rows of the report's diffs, which are between variants of the plan, their times.
void add_line_times(const Plan& plan, const Workspace& workspace, Report& report);

// Gives each timing of one kernel its estimated ratio, from the report's costs.
void add_estimated_ratios(Report& report);

}  // namespace twinptx::pipeline
