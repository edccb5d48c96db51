// Declares measure_NAME for each TWINPTX_FIGURE and TWINPTX_TRAIT of model/facts.def. They are
// defined in facts.cpp, but for those of occupancy.cpp and own_loads.cpp.
#pragma once

#include <string_view>

#include "analysis/subject.h"
#include "model/counts.h"

namespace twinptx::analysis {

struct FactInputs {
  const Build& build;  // its own `facts` are not yet set
  std::string_view arch;
  const KernelFacts& earlier;  // the figures of the rows above
};

// A figure is empty where the evidence for it is missing. Traits are measured only if there is PTX.
#define TWINPTX_FIGURE(name, ...) Figure measure_##name(const FactInputs& inputs);
#define TWINPTX_TRAIT(name, ...) bool measure_##name(const FactInputs& inputs);
#include "model/facts.def"

// On one multiprocessor.
std::int64_t resident_warps(const LaunchCounts& launch, std::string_view arch);

// Whether no more blocks fit on a multiprocessor for want of named barriers.
bool is_limited_by_barriers(const KernelFacts& facts, std::string_view arch);

}  // namespace twinptx::analysis
