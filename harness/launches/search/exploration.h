// Takes each branch that has gone only one way, and varies what it depends on.
#pragma once

#include "launches/search/trials.h"

namespace twinptx::launches {

// It ends when no branch is worth another try. While the coverage is good it takes at most
// `usual_steps`, and else `most_steps`.
void explore(const Subject& subject, Mutator& mutator, Trials& trials, std::uint64_t usual_steps,
             std::uint64_t most_steps);

}  // namespace twinptx::launches
