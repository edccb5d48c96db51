// What the emulated GPU says about itself.
#pragma once

#include <driver_types.h>

namespace twinptx::cudart {

// Few, because programs size their grids by this, and a cooperative grid is resident all at once.
inline constexpr int multiprocessors = 4;

// 0 for whatever the emulator lacks, such as textures.
int attribute(cudaDeviceAttr which);

// cudaGetDeviceProperties, in the layout of this library's CUDA version.
cudaError_t get_properties(void* properties, int device);

}  // namespace twinptx::cudart
