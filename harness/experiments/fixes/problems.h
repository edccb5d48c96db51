// Which findings are worked on together, and whether an edit has cured one. Here a finding's files
// have their real paths.
#pragma once

#include "rewrites/site.h"

namespace twinptx::experiments {

using Findings = std::vector<Finding>;

// One cause in one source, under all variants, architectures and template instances that have it.
struct Problem {
  Findings findings;  // the worst first

  [[nodiscard]] const Finding& first() const { return findings.front(); }
  [[nodiscard]] Strings kernels() const;
};

// Its rule, but that all those about local memory count as one.
Rule kind_of(const Finding& finding);

// Whether a rule has found it and meant it, even if the user accepts it.
bool is_real(const Finding& finding);

// Of those findings that some rewrite is for. Local memory comes first, as the others are often its
// symptoms, and then the dearest.
std::vector<Problem> problems_among(const Findings& findings);

// The findings of `before` that `after` lacks, in the given kernels of `source`. One that has only
// moved to another variable, line or rule of its kind is not cured. `before_texts` has every file
// of `after_texts`.
Findings cured_findings(const Findings& before, const Findings& after, const std::string& source,
                        const Strings& kernels, const rewrites::Texts& before_texts,
                        const rewrites::Texts& after_texts);

bool is_same_finding(const Finding& a, const Finding& b);

// Where a line of `after` stood in `before`.
Location earlier_location(Location location, const rewrites::Texts& before,
                          const rewrites::Texts& after);

}  // namespace twinptx::experiments
