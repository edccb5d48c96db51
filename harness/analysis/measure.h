// Gathers a kernel's facts from whatever evidence its Build has.
#pragma once

#include <string_view>

#include "analysis/subject.h"

namespace twinptx::analysis {

KernelFacts measure(const Build& build, std::string_view arch);

bool is_fp64_arithmetic(const ptx::Instruction& instruction);
// A 64-bit integer division or remainder by a value that is not a constant.
bool is_wide_division(const ptx::Instruction& instruction);

}  // namespace twinptx::analysis
