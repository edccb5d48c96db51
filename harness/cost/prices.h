// Gives findings their cost, and raises `slowdown`.
#pragma once

#include "cost/profile.h"
#include "model/finding.h"

namespace twinptx::cost {

// `findings` are those of the profile, with their groups. All of a group get its cost, unless none
// of its code ran. `profiles` are those of the kernel's variants.
void price_findings(std::span<Finding* const> findings, const Profile& profile,
                    const std::vector<Profile>& profiles);

// The same work as a profile's, under another variant, at the base or in the golden.
struct Reference {
  Cause kind = Cause::none;
  Counts total;
  Machine machine;
  const Profile* profile = nullptr;  // null for the golden
};

Reference reference_to(const Profile& profile);
double ratio_to(const Reference& reference, const Profile& profile);

// It joins the group of the finding that explains it, if one does, and stands on its line; else on
// the line that has grown most. `findings` have been priced.
Finding slowdown_finding(const Profile& profile, const Reference& reference,
                         std::span<Finding* const> findings);

}  // namespace twinptx::cost
