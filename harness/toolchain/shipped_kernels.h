// The headers of the shipped kernels, such as <twinptx/reverse.cuh>. Their folder is on the include
// path only of a source that asks for one of them and has none of its own.
#pragma once

#include "toolchain/compile.h"

namespace twinptx::toolchain {

// Whether the compiler stopped because it did not find one of those headers.
bool lacks_shipped_kernel(const Outcome& outcome);

bool has_shipped_kernels(const Job& job);
// The job, with their folder after the user's own.
Job with_shipped_kernels(Job job);

}  // namespace twinptx::toolchain
