// From a flag that has changed a kernel's results, or from a warning, to a finding on a line.
#pragma once

#include "experiments/causes/clues.h"

namespace twinptx::experiments {

struct ChangedResult {
  Cause cause = Cause::none;
  std::string flag;
  bool cures = false;  // with the flag, the variants agree
  Strings kernels;
  Location store;  // of the first value that changed, or else any line of the kernel or its case
};

// At the line that a compiler has warned of, or else at the code of that kind which is nearest to
// the store. It has no kernel yet.
Finding finding_for(const ChangedResult& change, const std::vector<Warning>& warnings,
                    Clues& clues);

Finding finding_for(const Warning& warning);

}  // namespace twinptx::experiments
