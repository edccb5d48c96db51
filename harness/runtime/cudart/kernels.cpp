#include "runtime/cudart/kernels.h"

#include <cuda_occupancy.h>

#include "runtime/cudart/properties.h"

namespace twinptx::cudart {
namespace {

cudaOccDeviceProp occupancy_device() {
  cudaOccDeviceProp device;
  device.computeMajor = attribute(cudaDevAttrComputeCapabilityMajor);
  device.computeMinor = attribute(cudaDevAttrComputeCapabilityMinor);
  device.maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock);
  device.maxThreadsPerMultiprocessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  device.regsPerBlock = attribute(cudaDevAttrMaxRegistersPerBlock);
  device.regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  device.warpSize = attribute(cudaDevAttrWarpSize);
  device.sharedMemPerBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  device.sharedMemPerMultiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  device.numSms = multiprocessors;
  device.sharedMemPerBlockOptin = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  device.reservedSharedMemPerBlock = attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  return device;
}

cudaFuncAttributes attributes_of(const Kernel& kernel) {
  cudaFuncAttributes has{};
  has.sharedSizeBytes = kernel.info.shared_bytes;
  has.localSizeBytes = kernel.info.local_bytes;
  has.maxThreadsPerBlock =
      std::min<int>(kernel.info.max_threads.value_or(1024), threads_by_registers(kernel));
  has.numRegs = context().modules.registers(kernel);
  has.ptxVersion = kernel.ptx_capability;
  has.binaryVersion = orders().capability;
  has.maxDynamicSharedSizeBytes = kernel.max_dynamic_shared_bytes;
  has.preferredShmemCarveout = kernel.carveout;
  return has;
}

cudaError_t set_attribute(Kernel& kernel, cudaFuncAttribute which, int value) {
  const int room = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - kernel.info.shared_bytes;
  if (which == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    return value >= 0 && value <= room ? answer(&kernel.max_dynamic_shared_bytes, value)
                                       : cudaErrorInvalidValue;
  }
  if (which == cudaFuncAttributePreferredSharedMemoryCarveout) {
    return value >= -1 && value <= 100 ? answer(&kernel.carveout, value) : cudaErrorInvalidValue;
  }
  if (which > cudaFuncAttributePreferredSharedMemoryCarveout && which < cudaFuncAttributeMax) {
    throw Error("the emulator does not support clusters, which cudaFuncSetAttribute asks for");
  }
  return cudaErrorInvalidValue;
}

}  // namespace

int threads_by_registers(const Kernel& kernel) {
  // Each of four partitions gives its warps registers in steps of 8 for each thread.
  const int rounded = std::max(8, (context().modules.registers(kernel) + 7) / 8 * 8);
  const int warps = attribute(cudaDevAttrMaxRegistersPerBlock) / 4 / (32 * rounded) * 4;
  return std::min(32 * warps, attribute(cudaDevAttrMaxThreadsPerBlock));
}

std::optional<int> blocks_per_multiprocessor(const Kernel& kernel, int threads,
                                             std::size_t dynamic_shared_bytes) {
  const auto device = occupancy_device();
  const cudaOccFuncAttributes needs = attributes_of(kernel);
  cudaOccDeviceState state;
  state.carveoutConfig = kernel.carveout;
  cudaOccResult result{};
  const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &needs, &state,
                                                              threads, dynamic_shared_bytes);
  return status == CUDA_OCC_SUCCESS ? std::optional(result.activeBlocksPerMultiprocessor)
                                    : std::nullopt;
}

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return kernel_call(function,
                     [&](Kernel& kernel) { return answer(attributes, attributes_of(kernel)); });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute which, int value) {
  return kernel_call(function, [&](Kernel& kernel) { return set_attribute(kernel, which, value); });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, unsigned config) {
  return kernel_call(function,
                     [&](Kernel&) { return valid_if(config <= cudaFuncCachePreferEqual); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* function) {
  return kernel_call(function, [](Kernel&) { return cudaSuccess; });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return kernel_call(function,
                     [&](Kernel& kernel) { return answer(name, kernel.info.symbol.c_str()); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                                 std::size_t* bytes) {
  return kernel_call(function, [&](Kernel& kernel) {
    if (index >= kernel.info.parameters.size()) {
      return cudaErrorInvalidValue;
    }
    answer(bytes, kernel.info.parameters[index].bytes);
    return answer(offset, kernel.info.parameters[index].offset);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, std::size_t shared_bytes) {
  return kernel_call(function, [&](Kernel& kernel) {
    const auto count = blocks_per_multiprocessor(kernel, threads, shared_bytes);
    return count ? answer(blocks, *count) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* function, int threads, std::size_t shared_bytes, unsigned flags) {
  return flags > cudaOccupancyDisableCachingOverride
             ? remember(cudaErrorInvalidValue)
             : cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads,
                                                             shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* function,
                                                      int num_blocks, int block_size) {
  return kernel_call(function, [&](Kernel& kernel) {
    const auto device = occupancy_device();
    const cudaOccFuncAttributes needs = attributes_of(kernel);
    cudaOccDeviceState state;
    state.carveoutConfig = kernel.carveout;
    return valid_if(bytes != nullptr &&
                    cudaOccAvailableDynamicSMemPerBlock(bytes, &device, &needs, &state, num_blocks,
                                                        block_size) == CUDA_OCC_SUCCESS);
  });
}

}  // extern "C"
}  // namespace twinptx::cudart
