// The commands with which anybody can build a source, with nothing of twinptx in them.
#pragma once

#include "experiments/reduce/fault.h"
#include "model/bug_report.h"

namespace twinptx::experiments::reduce {

Recipe recipe_for(const Variant& variant, const Fault& fault, const Specimen& specimen);

// One of its commands, to be run in the folder that holds the source.
Command command_of(const Recipe& recipe, const Strings& goal, const Strings& files,
                   const fs::path& folder);

}  // namespace twinptx::experiments::reduce
