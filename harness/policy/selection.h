// Whether an entry of the config is about a kernel.
#pragma once

#include <string>

#include "model/report.h"
#include "workspace/config.h"
#include "workspace/request.h"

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

bool selects(const Selector& selector, const Place& place, const Scope& scope,
             const Report& report);

// Whether the run has a variant and an architecture that the entry is about.
bool is_in_run(const Selector& selector, const Scope& scope, const Report& report);

// A finding about `place`, at the entry's line.
Finding config_finding(std::string rule, const Place& place, const Selector& entry,
                       const Scope& scope);

// Whether this run could have raised a finding of `rule` for every kernel that it built, so that a
// waiver which met none is known to be stale.
bool has_looked_for(const std::string& rule, const Scope& scope, const Report& report);

Finding stale_waiver_finding(const std::string& rule, Location location);

// For an entry that met nothing. In a shard it waits for the merge, as another may meet something.
void add_unmatched(Finding finding, Report& report);

// The variants of a base commit, "nvcc@HEAD", are not held to today's config.
bool is_of_base(const std::string& variant, const Scope& scope);

}  // namespace twinptx::policy
