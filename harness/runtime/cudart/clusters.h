// The attributes of a kernel that concern its clusters, and how many of those fit.
#pragma once

#include <driver_types.h>

#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

// Any other attribute is invalid.
cudaError_t set_cluster_attribute(Device& device, const Kernel& kernel, cudaFuncAttribute which,
                                  int value);

}  // namespace twinptx::runtime::cudart
