// Which clusters a launch gets, and which a GPU refuses. The rules are those seen on an H200; see
// tests/cli/programs/clusters.cu.
#pragma once

#include "runtime/core/work.h"

namespace twinptx::runtime {

// In blocks, whatever its launch bounds say.
unsigned largest_cluster(const Kernel& kernel);

// Nothing for a launch that has no clusters.
Result<std::optional<emulator::Dim3>> cluster_of(const Kernel& kernel,
                                                 const LaunchConfiguration& launch,
                                                 const Properties& device);

}  // namespace twinptx::runtime
