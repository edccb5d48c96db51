// From the launches that the search has picked to verdicts and findings.
//
// A race, a fault or a mismatch is an error if the launch was stated, or is clean at the base. Else
// it is a warning, since the launch may break a rule that only the kernel's author knows.
#pragma once

#include "launches/search/search.h"
#include "launches/verdict/causes.h"

namespace twinptx::launches {

// Gives a pair's comparison on a GPU, in place of the emulator's. Nothing if it cannot run there.
using CompareOnGpu = std::function<std::optional<Comparison>(const Trial& trial, SidePair pair,
                                                             const Comparison& emulated)>;

// Adds to the outcome. A launch from `search.others` that shows a change moves to
// `search.launches`. `on_gpu` may be empty.
void judge_launches(Subject& subject, const SearchSpace& space, SearchResult& search,
                    const LaunchSettings& settings, const CompareOnGpu& on_gpu,
                    KernelOutcome& outcome);

}  // namespace twinptx::launches
