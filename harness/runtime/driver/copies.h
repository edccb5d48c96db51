// The driver's descriptions of copies, as work for the core.
#pragma once

#include <optional>

#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {

// None if it is invalid.
std::optional<Copy> copy_of(const CUDA_MEMCPY3D& job);

}  // namespace twinptx::runtime::driver
