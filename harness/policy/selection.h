// Whether an entry of the config is about a kernel.
#pragma once

#include <string>

#include "model/report.h"
#include "policy/scope.h"

namespace twinptx::policy {

// One kernel or case under one variant, in the words of a report.
struct Place {
  std::string kernel;
  std::string source;
  std::string arch;
  std::string variant;

  auto operator<=>(const Place&) const = default;
};

Place place_of(const Finding& finding);

// The pointers hold until the list changes.
using FindingsByPlace = std::map<Place, std::vector<Finding*>>;
FindingsByPlace findings_by_place(std::vector<Finding>& findings);

// Both take globs as compiler_matches does: for one of the report's variants, and for any.
bool is_built_by(const Strings& compilers, const std::string& variant, const Report& report);
bool has_compiler(const Strings& compilers, const Report& report);

// The globs are relative to the config, and a folder stands for all that is in it.
bool path_matches(const Strings& globs, const std::string& source, const fs::path& config_file);

bool selects(const Selector& selector, const Place& place, const Scope& scope,
             const Report& report);

// Whether the run has a variant and an architecture that the entry is about.
bool is_in_run(const Selector& selector, const Scope& scope, const Report& report);

Location entry_location(const Selector& entry, const Scope& scope);

// With the default severity of its rule.
Finding finding_at(Rule rule, const Place& place, Location location, FindingValues values,
                   Cause cause = Cause::none);

// Whether this run could have raised a finding of `rule` for every kernel that it built, so that a
// waiver which met none is known to be stale.
bool has_looked_for(Rule rule, const Scope& scope, const Report& report);

// For an entry that met nothing. In a shard it waits for the merge, as another may meet something.
void add_unmatched(Finding finding, Report& report);

// The variants of a base commit, "nvcc@HEAD", are not held to today's config.
bool is_of_base(const std::string& variant, const Scope& scope);

}  // namespace twinptx::policy
