#include "analysis/occupancy.h"

#include <cuda_occupancy.h>

#include <array>

#include "support/text.h"

namespace twinptx::analysis {
namespace {

struct Multiprocessor {
  int capability;
  int threads;
  std::size_t shared_kib;
};

// From the CUDA C++ Programming Guide's technical specifications, as in CCCL's arch_traits.h.
constexpr std::array<Multiprocessor, 19> multiprocessors{{
    {50, 2048, 64},   {52, 2048, 96},   {60, 2048, 64},   {61, 2048, 96},   {62, 2048, 64},
    {70, 2048, 96},   {72, 2048, 96},   {75, 1024, 64},   {80, 2048, 164},  {86, 1536, 100},
    {87, 1536, 164},  {88, 1536, 100},  {89, 1536, 100},  {90, 2048, 228},  {100, 2048, 228},
    {103, 2048, 228}, {110, 1536, 228}, {120, 1536, 100}, {121, 1536, 100},
}};

cudaOccDeviceProp device_properties(const Multiprocessor& sm) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.capability / 10;
  device.computeMinor = sm.capability % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = sm.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = std::size_t{48} * 1024;
  device.sharedMemPerMultiprocessor = sm.shared_kib * 1024;
  device.reservedSharedMemPerBlock = sm.capability >= 80 ? 1024 : 0;
  device.sharedMemPerBlockOptin =
      device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  return device;
}

}  // namespace

void add_occupancy(KernelFacts& facts, std::string_view arch) {
  const auto* sm =
      std::ranges::find(multiprocessors, leading_integer<int>(after(arch, "_")).value_or(0),
                        &Multiprocessor::capability);
  const auto threads = facts.launch_bound_threads.value_or(assumed_block_threads);
  if (sm == multiprocessors.end() || !facts.registers || !facts.shared_bytes || threads < 1 ||
      threads > 1024 || *facts.registers > 256) {
    return;
  }
  const auto device = device_properties(*sm);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = static_cast<int>(*facts.registers);
  kernel.sharedSizeBytes = static_cast<std::size_t>(*facts.shared_bytes);
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                              static_cast<int>(threads), 0) == CUDA_OCC_SUCCESS) {
    facts.block_threads = threads;
    facts.blocks_per_sm = result.activeBlocksPerMultiprocessor;
    facts.occupancy_percent =
        (100 * *facts.blocks_per_sm * ((threads + 31) / 32 * 32) + sm->threads / 2) / sm->threads;
  }
}

}  // namespace twinptx::analysis
