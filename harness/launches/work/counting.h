// Runs a kernel's SASS on its workloads, and on those of its goldens, and notes what it counted.
#pragma once

#include "launches/search/search.h"

namespace twinptx::launches {

// Adds to the outcome's work of each side, and to its launches.
void count_workloads(Subject& subject, const SearchSpace& space,
                     const std::vector<Trial>& workloads, KernelOutcome& outcome);

// For each side whose golden has other launches than those that were just counted. With
// `holds_clean`, a race or a fault in one that was clean becomes an error.
void count_kept_launches(Subject& subject, const KernelOrder& order, std::uint64_t most_steps,
                         bool holds_clean, KernelOutcome& outcome);

}  // namespace twinptx::launches
