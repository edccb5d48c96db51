// What a kernel needs of the device, and how many of its blocks fit, by CUDA's own calculator.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <optional>

#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

cudaFuncAttributes attributes_of(Device& device, const Kernel& kernel);

// None if the calculator refuses the arguments, as it does a block of no threads.
std::optional<int> blocks_per_multiprocessor(Device& device, const Kernel& kernel, int threads,
                                             std::size_t dynamic_shared_bytes);

struct BlockSize {
  int threads = 0;
  int blocks = 0;  // that fill the device
};

// Up to `limit` threads, the size with the best occupancy. `shared_bytes` gives a block's dynamic
// shared memory by its threads.
BlockSize best_block_size(Device& device, const Kernel& kernel, int limit,
                          const std::function<std::size_t(int)>& shared_bytes);

}  // namespace twinptx::runtime::cudart
