// From a plan to one executable for each variant.
#pragma once

#include <vector>

#include "crosscheck/program_run.h"
#include "model/declared_types.h"
#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

Strings planned_architectures(const Plan& plan);

// In the order of the plan's variants, in `folder`. Throws if anything does not build.
std::vector<Program> build_programs(const Plan& plan, const fs::path& folder,
                                    const Workspace& workspace);

// The types that the plan's sources declare, as its clang reads them if it has one.
DeclaredTypes declared_types(const Plan& plan, const Workspace& workspace);

// `units` say whether the objects hold relocatable device code, for `archs`.
void link_program(const std::vector<fs::path>& objects, const std::vector<Unit>& units,
                  const Variant& variant, const Strings& archs, const fs::path& output,
                  toolchain::Runner& runner);

}  // namespace twinptx::pipeline
