// Relocatable device code has its final registers and stack only once it is linked.
#pragma once

#include "project/compilation.h"

namespace twinptx::project {

// Links each compilation that has kernels with those that define what it refers to, and gives it
// the linked cubin. All are of one variant and architecture. One that cannot be linked stays as it
// is, and its facts come out as incomplete.
void link_relocatable(const Compilations& compilations, toolchain::Runner& runner);

}  // namespace twinptx::project
