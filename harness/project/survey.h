// The pipeline that `compare` and `check` share: from a plan to facts and findings.
#pragma once

#include <functional>

#include "model/report.h"
#include "project/examine.h"

namespace twinptx::project {

inline constexpr std::string_view facts_only_limit = "the rules (--facts-only)";

// Called from several threads, once a target is examined. Returns diffs for the report.
using Inspector = std::function<std::vector<KernelDiff>(const Built&, const Examined&)>;

// The findings have their default severities, and the config has not been applied to them.
Report survey(std::string command, const Plan& plan, Session& session, const Inspector& inspect);

// Adds a failure if nothing failed, and yet no kernel was found or a glob of --kernel met none.
void require_kernels(const Strings& found, const Session& session, Report& report);

// A path as the report shows it. A file of the base commit is "REVISION:path".
std::string shown_file(const std::string& file, const std::vector<Variant>& variants);

}  // namespace twinptx::project
