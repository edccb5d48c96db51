// Whether an entry of the config is about a kernel.
#pragma once

#include <string>

#include "model/report.h"
#include "project/config.h"
#include "project/request.h"

namespace twinptx::project {

// One kernel or case under one variant, in the words of a report.
struct Place {
  std::string kernel;
  std::string source;
  std::string arch;
  std::string variant;

  auto operator<=>(const Place&) const = default;
};

// "90" and "compute_90" mean "sm_90".
Strings real_architectures(const Strings& names);

Place place_of(const Finding& finding);

bool selects(const Selector& selector, const Place& place, const Config& config,
             const Report& report);

// Whether the run has a variant and an architecture that the entry is about.
bool is_in_run(const Selector& selector, const Config& config, const Report& report);

// A finding about `place`, at the entry's line.
Finding config_finding(std::string rule, const Place& place, const Selector& entry,
                       const Config& config);

// For an entry that met nothing. In a shard it waits for the merge, as another may meet something.
void add_unmatched(Finding finding, Report& report);

// The variants of a base commit, "nvcc@HEAD", are not held to today's config.
bool is_of_base(const std::string& variant, const Request& request);

// By family, or by family and version to any length: "clang", "clang-22", "nvcc-13.*".
bool compiler_matches(const Strings& globs, const VariantInfo& variant);
// Throws for a misspelt family, under which a limit would never be checked.
void require_known_compilers(const Strings& globs);

}  // namespace twinptx::project
