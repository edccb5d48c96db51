// What a kernel would cost without the cause of a finding: the estimate is made again, from counts
// that have lost what the cause adds to them.
#pragma once

#include "cost/profile.h"
#include "model/finding.h"

namespace twinptx::cost {

// Whether findings of the rule are about speed.
bool has_price(Rule rule);

// False if the kernel has such instructions, and none of them ran.
bool is_reached(const Finding& finding, const Profile& profile);

// The estimate as it is over that with all of the findings cured.
double gain_of_curing(std::span<const Finding* const> findings, const Profile& profile);

// Its own line and the related ones.
std::vector<Location> lines_of(const Finding& finding);

}  // namespace twinptx::cost
