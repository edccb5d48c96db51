// $NVCC_PREPEND_FLAGS and $NVCC_APPEND_FLAGS. twinptx reads them in nvcc's stead, so that their
// flags are treated like any others: ptxas gets its share, and the cache watches what they name.
#pragma once

#include <map>
#include <string>

#include "toolchain/flags/flag_parser.h"

namespace twinptx::toolchain {

// The whole command line that nvcc would see. As there, an -arch takes the place of earlier ones.
// For clang only the architectures are added, so that both compilers build the same branches.
Flags with_environment_flags(Flags flags, Family compiler);

// Those of $OCG_FLAGS and $PTXAS_FLAGS, which nvcc gives ptxas behind those of -Xptxas.
Strings environment_ptxas_flags();

// For an nvcc that is given those flags as arguments.
std::map<std::string, std::string> environment_without_flags();
// For one that compiles nothing of the user's, and only has to find its host compiler.
std::map<std::string, std::string> host_compiler_environment();

}  // namespace twinptx::toolchain
