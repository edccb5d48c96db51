// The compilers with which an experiment can be made again.
#pragma once

#include "toolchain/compiler.h"

namespace twinptx::experiments {

// One of each installed version, sorted by label. Each clang has a toolkit.
std::vector<toolchain::Compiler> working_compilers(toolchain::Runner& runner);

}  // namespace twinptx::experiments
