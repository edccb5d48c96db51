// Times a kernel on a GPU under each variant, on a launch that is scaled up to fill the card.
#pragma once

#include "launches/gpu/gpu.h"
#include "launches/search/search.h"

namespace twinptx::launches {

// Adds the timing and its launch to the outcome. Throws Error if no launch may go to a GPU.
void time_kernel(Gpu& gpu, Subject& subject, const SearchSpace& space, const SearchResult& search,
                 const LaunchSettings& settings, KernelOutcome& outcome);

}  // namespace twinptx::launches
