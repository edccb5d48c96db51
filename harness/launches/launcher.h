// Carries out twinptx's orders: for each kernel, the search and then the verdicts or the timings.
#pragma once

#include "launches/orders.h"

namespace twinptx::launches {

// One outcome for each kernel, in their order. Throws if the PTX cannot be read.
std::vector<KernelOutcome> carry_out(const LaunchOrders& orders);

}  // namespace twinptx::launches
