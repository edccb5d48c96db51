// From what the user named to one test binary for each variant.
#pragma once

#include <vector>

#include "crosscheck/test_run.h"
#include "project/plan.h"

namespace twinptx::project {

// Whether the inputs are test binaries or results folders, rather than sources. Throws for an input
// that is missing, and for a mixture.
bool are_ready_tests(const Strings& inputs);

// The sources to link: those that were named, and those in folders that have cases. They are built
// for --arch, or else for `card_arch`.
Plan plan_tests(const std::string& card_arch, Session& session);

// One for each of the plan's variants, in `folder`. Throws if anything does not build.
std::vector<TestBinary> build_test_binaries(const Plan& plan, const fs::path& folder,
                                            Session& session);

// Drops the cases whose names --kernel does not match.
void select_cases(RunRecord& record, const Request& request);

}  // namespace twinptx::project
