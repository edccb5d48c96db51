// Runs launches that the search has picked once more, under the sides that are experiments.
#pragma once

#include "launches/search/suspects.h"

namespace twinptx::launches {

// The kernel under the sides that the search takes.
KernelOrder without_experiments(KernelOrder order, const LaunchOrders& orders);

// Fills the outcome's `repeats`. `trials` are those of its launches. With one experiment, a repeat
// has that one's findings. With two, it has a result-mismatch with no sentences if they differ.
void repeat_launches(const KernelOrder& order, const LaunchOrders& orders,
                     std::deque<SideModules>& modules, const std::vector<TrialPointer>& trials,
                     KernelOutcome& outcome);

}  // namespace twinptx::launches
