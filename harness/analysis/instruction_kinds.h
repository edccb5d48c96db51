// Kinds of PTX instruction that both facts and rules ask about.
#pragma once

#include "ptx/module.h"

namespace twinptx::analysis {

bool is_fp64_arithmetic(const ptx::Instruction& instruction);
// A 64-bit integer division or remainder by a value that is not a constant.
bool is_wide_division(const ptx::Instruction& instruction);
// Through the non-coherent cache.
bool is_readonly_load(const ptx::Instruction& instruction);
bool is_alloca(const ptx::Instruction& instruction);
// By name or through a pointer. The driver's functions and libdevice's are not the user's.
bool calls_user_function(const ptx::Instruction& instruction);

}  // namespace twinptx::analysis
