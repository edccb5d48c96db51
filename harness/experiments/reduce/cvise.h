// Lets C-Vise shrink the text. Its test of a candidate is a script that only asks this process,
// which has the compilers' identities, the screen and the launch at hand:
//
//   the script writes its folder into the named pipe `queue`, and waits on a pipe of its own;
//   a thread here reads the candidate in that folder, tests it, and writes 0 or 1 into that pipe.
#pragma once

#include "experiments/reduce/reduction.h"

namespace twinptx::experiments::reduce {

// Returns whether it got to its end before the deadline. Throws if it fails.
bool run_cvise(const fs::path& program, Reduction& reduction, Clock::time_point deadline);

}  // namespace twinptx::experiments::reduce
