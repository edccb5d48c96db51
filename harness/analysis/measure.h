// Gathers a kernel's facts from whatever evidence its Build has.
#pragma once

#include <string_view>

#include "analysis/subject.h"

namespace twinptx::analysis {

KernelFacts measure(const Build& build, std::string_view arch);

}  // namespace twinptx::analysis
