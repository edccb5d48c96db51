// Theoretical occupancy, by CUDA's own calculator.
#pragma once

#include <string_view>

#include "model/facts.h"

namespace twinptx::analysis {

// For kernels with no launch bound.
inline constexpr int assumed_block_threads = 256;

// Fills in block_threads, blocks_per_sm and occupancy_percent, assuming no dynamic shared memory.
// They stay unknown for an architecture that the calculator does not know.
void add_occupancy(KernelFacts& facts, std::string_view arch);

}  // namespace twinptx::analysis
