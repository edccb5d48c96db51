// What the emulated GPU says about itself, in the runtime API's terms.
#pragma once

#include <driver_types.h>

namespace twinptx::runtime::cudart {

inline constexpr char device_name[256] = "twinptx emulator";

// 0 for whatever the emulator lacks.
int device_attribute(cudaDeviceAttr which);

}  // namespace twinptx::runtime::cudart
