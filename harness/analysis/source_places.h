// A kernel's operations, with synchronisation counted by its places in the source, however often
// the compiler has copied their code.
#pragma once

#include <vector>

#include "model/operation.h"
#include "ptx/kernel.h"

namespace twinptx::analysis {

// Whether it matters how many there are. For a copy or a matrix instruction only the size does.
bool is_counted(const Operation& operation);

// Of the kernel and all that it calls. One that is not counted may be there only once.
std::vector<Operation> operations_by_place(const ptx::Kernel& kernel);

}  // namespace twinptx::analysis
