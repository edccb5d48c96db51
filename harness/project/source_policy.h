// Applies the waivers and assertions that stand in the user's sources.
#pragma once

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

// Reads the files that the session and the findings name.
void apply_directives(const Session& session, Report& report);

// Whether this run could have raised a finding of `rule` for every kernel that it built, so that a
// waiver which met none is known to be stale.
bool has_looked_for(const std::string& rule, const Session& session, const Report& report);

Finding stale_waiver_finding(const std::string& rule, Location location);

}  // namespace twinptx::project
