// Which launches and which troubles are shown, of all that the search has met.
#pragma once

#include "launches/search/trials.h"

namespace twinptx::launches {

// The few that together do the most, the best first. Those that are clean under all the variants
// of the working tree go before any other.
std::vector<TrialPointer> select_launches(const Subject& subject,
                                          const std::vector<TrialPointer>& kept,
                                          const Allowance& allowance);

// Whether it is the kernel's fault if the search cannot clear it. `has_clean_launch` says that
// other lines of the kernel do run.
bool may_be_held(const Suspect& suspect, bool has_clean_launch, bool is_stated);

// Why a run that is not sound says nothing about the kernel.
std::string obstacle_of(const Run& run, std::uint64_t most_steps);

}  // namespace twinptx::launches
