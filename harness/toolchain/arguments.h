// What nvcc and clang are told, for a job and what it is to give.
#pragma once

#include "toolchain/compile.h"
#include "toolchain/nvcc_shell.h"

namespace twinptx::toolchain {

enum class Goal : std::uint8_t { ptx, debug_ptx, object, warnings };

// Neither has the program, the output or the dependency file.
Strings nvcc_arguments(const Job& job, Goal goal, NvccShield& shield);
Strings clang_arguments(const Job& job, Goal goal);

// The part of nvcc's that follows from the goal and the architectures, and holds no path.
Strings nvcc_goal_arguments(const Job& job, Goal goal);

// The arguments with which the libclang of `clang` reads the device code of a job for any compiler.
Strings libclang_arguments(const Job& job, const Compiler& clang, bool with_compat_header);

}  // namespace twinptx::toolchain
