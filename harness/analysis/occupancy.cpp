// The facts of theoretical occupancy, by CUDA's own calculator and with no dynamic shared memory.
// They stay unknown for an architecture that the calculator does not know.
#include <cuda_occupancy.h>

#include <cassert>

#include "analysis/facts.h"
#include "model/multiprocessor.h"
#include "support/text.h"

namespace twinptx::analysis {
namespace {

constexpr int assumed_block_threads = 256;  // with no launch bound and no known launch
constexpr int most_block_threads = 1024;
constexpr int most_registers = 256;
constexpr int warp_threads = 32;

cudaOccDeviceProp device_properties(const Multiprocessor& sm) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.capability / 10;
  device.computeMinor = sm.capability % 10;
  device.maxThreadsPerBlock = most_block_threads;
  device.maxThreadsPerMultiprocessor = sm.threads;
  device.regsPerMultiprocessor = 65536;
  device.regsPerBlock = device.regsPerMultiprocessor;
  device.warpSize = warp_threads;
  device.numSms = 1;
  device.sharedMemPerBlock = std::size_t{48} * 1024;
  device.sharedMemPerMultiprocessor = static_cast<std::size_t>(sm.shared_kib) * 1024;
  device.reservedSharedMemPerBlock = static_cast<std::size_t>(sm.reserved_shared_bytes());
  device.sharedMemPerBlockOptin =
      device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  return device;
}

const Multiprocessor* find_multiprocessor(std::string_view arch) {
  const int capability = leading_integer<int>(after(arch, "_")).value_or(0);
  const auto* sm = std::ranges::find(multiprocessors, capability, &Multiprocessor::capability);
  return sm == std::end(multiprocessors) ? nullptr : sm;
}

std::optional<cudaOccResult> calculate_occupancy(const KernelFacts& facts, std::string_view arch,
                                                 std::int64_t block_threads) {
  const auto* sm = find_multiprocessor(arch);
  if (sm == nullptr || !facts.registers || !facts.shared_bytes) {
    return std::nullopt;
  }
  // A damaged cubin can hold any figures.
  if (block_threads < 1 || block_threads > most_block_threads ||
      *facts.registers > most_registers) {
    return std::nullopt;
  }
  const auto device = device_properties(*sm);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = most_block_threads;
  kernel.numRegs = static_cast<int>(*facts.registers);
  kernel.sharedSizeBytes = static_cast<std::size_t>(*facts.shared_bytes);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  kernel.numBlockBarriers = static_cast<int>(facts.named_barriers.value_or(1));
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const auto status = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                              static_cast<int>(block_threads), 0);
  if (status != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  return result;
}

}  // namespace

// What the occupancy was computed for, so it is unknown if that is.
Figure measure_block_threads(const FactInputs& inputs) {
  const auto bound = inputs.earlier.launch_bound_threads;
  auto threads = inputs.build.launched_threads.value_or(bound.value_or(assumed_block_threads));
  // The launch may be that of another instance of a template.
  threads = std::min(threads, bound.value_or(threads));
  if (!calculate_occupancy(inputs.earlier, inputs.arch, threads)) {
    return std::nullopt;
  }
  return threads;
}

Figure measure_blocks_per_sm(const FactInputs& inputs) {
  if (!inputs.earlier.block_threads) {
    return std::nullopt;
  }
  const auto result =
      calculate_occupancy(inputs.earlier, inputs.arch, *inputs.earlier.block_threads);
  assert(result);
  return result->activeBlocksPerMultiprocessor;
}

Figure measure_occupancy_percent(const FactInputs& inputs) {
  const auto& facts = inputs.earlier;
  if (!facts.blocks_per_sm) {
    return std::nullopt;
  }
  const auto* sm = find_multiprocessor(inputs.arch);
  assert(sm != nullptr && facts.block_threads);
  const auto block_warps = (*facts.block_threads + warp_threads - 1) / warp_threads;
  const auto resident_threads = *facts.blocks_per_sm * block_warps * warp_threads;
  return (100 * resident_threads + sm->threads / 2) / sm->threads;  // rounded to the nearest
}

// Where the calculator has no answer, or the block does not fit, one block is taken to.
std::int64_t resident_warps(const LaunchCounts& launch, std::string_view arch) {
  const KernelFacts facts{.registers = launch.registers, .shared_bytes = launch.shared_bytes};
  const auto result = calculate_occupancy(facts, arch, launch.block_threads);
  const auto blocks = result ? std::max(result->activeBlocksPerMultiprocessor, 1) : 1;
  return blocks * ((launch.block_threads + warp_threads - 1) / warp_threads);
}

bool is_limited_by_barriers(const KernelFacts& facts, std::string_view arch) {
  const auto result = calculate_occupancy(facts, arch, facts.block_threads.value_or(0));
  return result && (result->limitingFactors & OCC_LIMIT_BARRIERS) != 0;
}

}  // namespace twinptx::analysis
