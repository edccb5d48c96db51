// The search for a launch reads a kernel's PTX. Machine code that comes with none gets an outline
// in its place, which is never run: PTX with the kernel's parameters, the indices that it reads,
// and a basic block for each of its loads and stores. The offset of such an access is the index of
// the instruction that it stands for.
#pragma once

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// Of all the kernels of an evaluation that has a cubin. Throws Error if there is no nvdisasm.
std::shared_ptr<const PtxCode> outline_of(const Evaluation& evaluation, const Workspace& workspace);

}  // namespace twinptx::pipeline
