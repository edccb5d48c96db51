#include "runtime/cudart/occupancy.h"

#include <cuda_occupancy.h>

#include <algorithm>

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

struct CalculatorInput {
  cudaOccDeviceProp device;
  cudaOccFuncAttributes kernel;
  cudaOccDeviceState state;
};

CalculatorInput calculator_input(Device& device, const Kernel& kernel) {
  const auto& properties = device.properties();
  CalculatorInput input;
  input.device.computeMajor = properties.capability / 10;
  input.device.computeMinor = properties.capability % 10;
  input.device.maxThreadsPerBlock = properties.threads_per_block;
  input.device.maxThreadsPerMultiprocessor = properties.threads_per_multiprocessor;
  input.device.regsPerBlock = properties.registers_per_block;
  input.device.regsPerMultiprocessor = properties.registers_per_multiprocessor;
  input.device.warpSize = properties.warp_size;
  input.device.sharedMemPerBlock = properties.shared_bytes_per_block;
  input.device.sharedMemPerMultiprocessor = properties.shared_bytes_per_multiprocessor;
  input.device.numSms = properties.multiprocessors;
  input.device.sharedMemPerBlockOptin = properties.opt_in_shared_bytes_per_block;
  input.device.reservedSharedMemPerBlock = properties.reserved_shared_bytes_per_block;
  input.kernel = attributes_of(device, kernel);
  input.kernel.numBlockBarriers = device.modules().named_barriers(kernel);
  input.state.carveoutConfig = kernel.carveout_percent;
  input.state.cacheConfig = static_cast<cudaOccCacheConfig>(kernel.cache_preference);
  return input;
}

}  // namespace

cudaFuncAttributes attributes_of(Device& device, const Kernel& kernel) {
  const auto& info = kernel.info;
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = info.shared_bytes;
  attributes.localSizeBytes = info.local_bytes;
  attributes.maxThreadsPerBlock = device.modules().max_threads_by_registers(kernel);
  if (info.max_threads) {
    attributes.maxThreadsPerBlock = std::min<int>(*info.max_threads, attributes.maxThreadsPerBlock);
  }
  attributes.numRegs = device.modules().registers(kernel);
  attributes.ptxVersion = kernel.ptx_capability;
  attributes.binaryVersion = device.properties().capability;
  attributes.maxDynamicSharedSizeBytes = kernel.max_dynamic_shared_bytes;
  attributes.preferredShmemCarveout = kernel.carveout_percent;
  const auto cluster = info.cluster.value_or(kernel.cluster.required);
  attributes.clusterDimMustBeSet = info.cluster || info.needs_cluster ? 1 : 0;
  attributes.requiredClusterWidth = static_cast<int>(cluster[0]);
  attributes.requiredClusterHeight = static_cast<int>(cluster[1]);
  attributes.requiredClusterDepth = static_cast<int>(cluster[2]);
  attributes.clusterSchedulingPolicyPreference = kernel.cluster.scheduling_policy;
  attributes.nonPortableClusterSizeAllowed = kernel.cluster.may_be_large ? 1 : 0;
  return attributes;
}

std::optional<int> blocks_per_multiprocessor(Device& device, const Kernel& kernel, int threads,
                                             std::size_t dynamic_shared_bytes) {
  const auto input = calculator_input(device, kernel);
  cudaOccResult result{};
  const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &input.device, &input.kernel, &input.state, threads, dynamic_shared_bytes);
  if (status != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  return result.activeBlocksPerMultiprocessor;
}

BlockSize best_block_size(Device& device, const Kernel& kernel, int limit,
                          const std::function<std::size_t(int)>& shared_bytes) {
  auto input = calculator_input(device, kernel);
  input.kernel.maxThreadsPerBlock = std::min(input.kernel.maxThreadsPerBlock, limit);
  BlockSize best;
  cudaOccMaxPotentialOccupancyBlockSizeVariableSMem(&best.blocks, &best.threads, &input.device,
                                                    &input.kernel, &input.state, shared_bytes);
  return best;
}

extern "C" {

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, std::size_t shared_bytes) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    const auto count = blocks_per_multiprocessor(device, kernel, threads, shared_bytes);
    if (!count) {
      return cudaErrorInvalidValue;
    }
    return store(blocks, *count);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, const void* function, int threads, std::size_t shared_bytes, unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride) {
    return set_last_error(cudaErrorInvalidValue);
  }
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* function,
                                                      int num_blocks, int block_size) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    const auto input = calculator_input(device, kernel);
    if (bytes == nullptr) {
      return cudaErrorInvalidValue;
    }
    const auto status = cudaOccAvailableDynamicSMemPerBlock(bytes, &input.device, &input.kernel,
                                                            &input.state, num_blocks, block_size);
    return valid_if(status == CUDA_OCC_SUCCESS);
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
