// From what the user named to one test binary for each variant.
#pragma once

#include <vector>

#include "crosscheck/test_run.h"
#include "project/plan.h"

namespace twinptx::project {

// Whether the inputs are test binaries or results folders, rather than sources. Throws for an input
// that is missing, and for a mixture.
bool are_ready_tests(const Strings& inputs);

// The sources are built for --arch, or else for `card_arch`.
Plan plan_sources(const std::string& card_arch, Session& session);

// What the sources are linked into. One that was named, and has neither cases nor a main, goes into
// each.
struct Executables {
  std::optional<Plan> tests;   // all sources with cases
  std::vector<Plan> programs;  // one for each other source with a main, which is its first unit
  Limits not_checked;
};
Executables divide_sources(const Plan& plan);

// The tests alone. Throws if there are none.
Plan plan_tests(const std::string& card_arch, Session& session);

// One for each of the plan's variants, in `folder`. Throws if anything does not build.
std::vector<TestBinary> build_test_binaries(const Plan& plan, const fs::path& folder,
                                            Session& session);

}  // namespace twinptx::project
