// From the launches that the search has found to those on which a kernel's cost is counted.
//
// The search wants coverage, and so ends with small, odd sizes: most of the work is in prologues
// and tails. A workload is like a piece of a real launch instead. It has a usual block, a few
// blocks along each axis, sizes that are powers of two, loops that go round many times, and dense
// strides. Each step towards that is kept only if the launch stays as clean as it was.
#pragma once

#include "launches/search/search.h"

namespace twinptx::launches {

// The one that does the kernel's main work comes first; any others add much of its code. A stated
// launch gives one, which keeps all that was stated. Each has run on every side. Empty if no launch
// of the search has ended well.
std::vector<Trial> choose_workloads(Subject& subject, const SearchSpace& space,
                                    const SearchResult& search);

}  // namespace twinptx::launches
