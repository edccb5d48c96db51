// What the emulated GPU says about itself, in the runtime API's terms.
#pragma once

#include <driver_types.h>

namespace twinptx::runtime::cudart {

// 0 for whatever the emulator lacks, such as textures.
int device_attribute(cudaDeviceAttr which);

}  // namespace twinptx::runtime::cudart
