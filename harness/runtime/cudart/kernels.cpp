// The calls that ask about a kernel, or configure it.

#include "runtime/cudart/calls.h"
#include "runtime/cudart/clusters.h"
#include "runtime/cudart/occupancy.h"

namespace twinptx::runtime::cudart {

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    return store(attributes, attributes_of(device, kernel));
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute which, int value) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    if (which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      return error_of(device.modules().set_max_dynamic_shared_bytes(kernel, value));
    }
    if (which == cudaFuncAttributePreferredSharedMemoryCarveout) {
      return error_of(device.modules().set_carveout_percent(kernel, value));
    }
    return set_cluster_attribute(device, kernel, which, value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, unsigned config) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    if (config > cudaFuncCachePreferEqual) {
      return cudaErrorInvalidValue;
    }
    device.modules().set_cache_preference(kernel, config);
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* function) {
  return kernel_call(function, [](Device&, const Kernel&) { return cudaSuccess; });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return kernel_call(function, [&](Device&, const Kernel& kernel) {
    return store(name, kernel.info.symbol.c_str());
  });
}

cudaError_t cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                                 std::size_t* bytes) {
  return kernel_call(function, [&](Device&, const Kernel& kernel) {
    if (index >= kernel.info.parameters.size()) {
      process().is_error_explained = true;  // this is how a caller counts them
      return cudaErrorInvalidValue;
    }
    const auto& parameter = kernel.info.parameters[index];
    store(bytes, parameter.bytes);  // optional
    return store(offset, parameter.offset);
  });
}

// The host's address for a kernel serves as its handle too.
cudaError_t cudaGetKernel(const void** kernel, const void* function) {
  return set_last_error(store(kernel, function));
}

cudaError_t cudaGetFuncBySymbol(const void** handle, const void* function) {
  return device_call([&](Device& device) {
    if (process().registry.find_kernel(device, function) == nullptr) {
      return cudaErrorInvalidDeviceFunction;
    }
    return store(handle, function);
  });
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
