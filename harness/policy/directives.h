// Applies the waivers and assertions that stand in the user's sources.
#pragma once

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// Reads the files that the scope and the findings name.
void apply_directives(const Scope& scope, Report& report);

}  // namespace twinptx::policy
