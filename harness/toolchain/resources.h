// Where the files that come with twinptx are.
#pragma once

#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {

// Holds twinptx/case.cuh.
fs::path testkit_include_folder();
// Holds twinptx/reverse.cuh.
fs::path kernels_include_folder();
// The testkit and the static libraries that it needs, in link order.
Strings testkit_libraries();
// Holds nvcc_compat.cuh.
fs::path compat_folder();
// Holds the libraries that are loaded into a program: the tracer, and emulator/.
fs::path guest_libraries_folder();
// The conda prefixes that scripts/setup made: $TWINPTX_TOOLCHAINS, or the build's.
fs::path toolchains_folder();
// The bin folder of the CUDA toolkit that the build found.
fs::path build_toolkit_folder();

}  // namespace twinptx::toolchain
