// What a kernel node of a graph shares with a launch.
#pragma once

#include <driver_types.h>

#include "runtime/core/work.h"

namespace twinptx::runtime::cudart {

// One that only bears on speed changes nothing.
void set_launch_attribute(const cudaLaunchAttribute& attribute, LaunchConfiguration& configuration);

}  // namespace twinptx::runtime::cudart
