// Tells a compiler which architectures to build, so that it takes the branches of the user's own
// build: PTX is made for the virtual architecture, and assembled for the real one.
#pragma once

#include "toolchain/arguments.h"

namespace twinptx::toolchain {

Strings nvcc_target_arguments(const Job& job, Goal goal);
Strings clang_target_arguments(const Job& job, Goal goal);

// The job's PTX with the .target that was asked for, where clang had to be told another.
std::string with_asked_target(std::string ptx, const Job& job);

}  // namespace twinptx::toolchain
