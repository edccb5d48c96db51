// Relocatable device code has its final registers and stack only once it is linked.
#pragma once

#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// Links each unit that has kernels with those that define what it refers to, and gives it
// the linked cubin. All are of one variant and architecture. One that cannot be linked stays as it
// is, and its facts come out as incomplete.
void link_relocatable(const std::vector<Evaluation*>& units, toolchain::Runner& runner);

}  // namespace twinptx::pipeline
