// Cases and whole programs under --base: each variant against its twin at that commit.
#pragma once

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// The plans whose builds are compared: that of the working tree's variants if there are several,
// and one for each variant with its twin. With no base, just `plan`.
std::vector<Plan> comparison_plans(const Plan& plan);

// Adds what came of one such plan. A case that the report has already keeps its worse verdict.
// What is wrong at the base is a note, and what a commit has changed on the host is not compared.
void add_comparison(const Plan& plan, Report compared, Report& report);

// Calls the base's files "REVISION:path".
void show_base_paths(const Plan& plan, Report& report);

}  // namespace twinptx::pipeline
