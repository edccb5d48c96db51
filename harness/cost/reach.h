// Whether a run has reached the code behind a fact. If not, its cost says nothing of the fact.
#pragma once

#include "cost/profile.h"
#include "model/facts.h"

namespace twinptx::cost {

// Those of the facts in goldens whose kind of instruction the kernel has, and has not run.
std::vector<Fact> unreached_facts(const Profile& profile);

}  // namespace twinptx::cost
