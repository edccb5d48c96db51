// Looks for a finding of the rules or of the counts that tells variants apart.
#pragma once

#include "experiments/reduce/fault.h"

namespace twinptx::experiments::reduce {

struct Observation {
  std::vector<KernelReport> kernels;
  std::vector<Finding> findings;                  // of one rule, the worst first
  std::map<std::string, std::string> complaints;  // by variant: clang's first error, if it has any
};

// Of the kernels that the workspace selects. Throws if a variant does not build, unless that is
// what the rule is about. Of `sought`, the rule, the method and the architecture must be known.
Observation observe(const Unit& unit, const std::vector<Variant>& variants, const Fault& sought,
                    const Workspace& workspace);

// Whether the variant has the finding's kernel, and is free of the finding.
bool avoids(const Variant& variant, const Finding& finding, const Observation& observation);

std::optional<Sighting> sight_by_rules(const Fault& fault, const Unit& unit, Likeness likeness,
                                       const Workspace& workspace);

}  // namespace twinptx::experiments::reduce
