// Builds the targets of a plan in parallel, and hands each on as soon as it is whole, so that only
// a few are in memory at once.
#pragma once

#include <functional>
#include <vector>

#include "project/compilation.h"
#include "project/plan.h"

namespace twinptx::project {

struct Built {
  std::size_t target = 0;  // in Plan::targets
  const Unit* unit = nullptr;
  std::string arch;
  Compilations compilations;  // of the variants that built, in their order
  bool is_complete = true;    // none failed
};

// `use` is called from several threads, once for each target of which a variant built. An Error in
// a build or in `use` stops nothing else, and is among the failures that are returned.
std::vector<Failure> build_targets(const Plan& plan, Session& session,
                                   const std::function<void(const Built&)>& use);

}  // namespace twinptx::project
