// The first GPU, through the driver: its memory, its modules and its clock.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <span>

#include "launches/kernel_launch.h"
#include "support/cuda_driver.h"
#include "support/text.h"

namespace twinptx::launches {

// A kernel has faulted, after which the GPU does nothing more for this process. It is no Error, so
// that it ends the launcher.
struct GpuLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Freed with its last owner.
using DeviceMemory = std::shared_ptr<const CUdeviceptr>;
using DeviceModule = std::shared_ptr<CUmod_st>;

struct DeviceVariable {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

struct DeviceLaunch {
  CUfunction function = nullptr;
  LaunchShape grid{};
  LaunchShape block{};
  std::uint32_t shared_bytes = 0;
  Strings parameters;
  bool is_cooperative = false;
  LaunchShape cluster = single_block;
};

// All but `wait` throw Error for what the driver refuses.
class Gpu {
 public:
  Gpu();

  // As many as it can hold at once.
  [[nodiscard]] std::uint64_t resident_threads() const;

  // Full of zeros.
  [[nodiscard]] DeviceMemory allocate(std::size_t bytes) const;
  void upload(CUdeviceptr to, std::span<const std::byte> from) const;
  void download(std::span<std::byte> to, CUdeviceptr from) const;
  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const;

  // The cubin, or the PTX if that is not for this GPU.
  [[nodiscard]] DeviceModule load(const std::string& cubin, const std::string& ptx) const;
  [[nodiscard]] CUfunction function(const DeviceModule& module, const std::string& symbol) const;
  // Nothing if ptxas has dropped it.
  [[nodiscard]] std::optional<DeviceVariable> variable(const DeviceModule& module,
                                                       const std::string& symbol) const;

  void launch(DeviceLaunch& launch) const;
  // Throws GpuLost after a fault.
  void wait() const;
  // With the L2 cache flushed first.
  double microseconds_of(DeviceLaunch& launch);

 private:
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  void launch_in_clusters(DeviceLaunch& launch, void** values) const;

  CudaDriver driver_;
  CUdevice device_ = 0;
  DeviceMemory flushed_;
  std::array<CUevent, 2> events_{};
};

}  // namespace twinptx::launches
