// Which sources are linked with which, into test binaries and programs.
#pragma once

#include <vector>

#include "workspace/plan.h"

namespace twinptx::workspace {

// Whether the inputs are test binaries or results folders, rather than sources. Throws for an input
// that is missing, and for a mixture.
bool are_ready_tests(const Strings& inputs);

// What a source has to run: the first of these that applies.
enum class Entry : std::uint8_t { cases, main, plain_tests, none };
Entry entry_of(const Unit& unit);

// What the sources are linked into. One that was named, and has neither cases nor a main, goes into
// each.
struct Executables {
  std::optional<Plan> tests;   // all sources with cases
  std::vector<Plan> programs;  // one for each other source with a main, which is its first unit
  Limits not_checked;
};
Executables divide_sources(const Plan& plan);

}  // namespace twinptx::workspace
