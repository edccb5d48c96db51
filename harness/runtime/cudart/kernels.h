// What a kernel needs of the device, and how many of its blocks fit.
#pragma once

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {

// Runs a call about a kernel. `body` takes the Kernel.
template <class Body>
cudaError_t kernel_call(const void* function, Body body) {
  return device_call([&](Context& context) {
    if (auto* const kernel = context.modules.kernel(function)) {
      return body(*kernel);
    }
    return function == nullptr || abi_major == 12 ? cudaErrorInvalidDeviceFunction
                                                  : cudaErrorInvalidResourceHandle;
  });
}

// The largest block that the multiprocessor's registers allow.
int threads_by_registers(const Kernel& kernel);
// None if `threads` is not positive.
std::optional<int> blocks_per_multiprocessor(const Kernel& kernel, int threads,
                                             std::size_t dynamic_shared_bytes);

}  // namespace twinptx::cudart
