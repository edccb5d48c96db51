// The instructions that lead to one, for a person to read.
#pragma once

#include "emulator/sass/linked_kernel.h"
#include "support/text.h"

namespace twinptx::emulator::machine_code {

// Going back through the listing from a store, those that write what it stores. It comes last.
Strings excerpt(const LinkedKernel& kernel, std::size_t instruction);

}  // namespace twinptx::emulator::machine_code
