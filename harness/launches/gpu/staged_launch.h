// A launch on a GPU, with buffers as large as the emulated runs have shown them to need.
#pragma once

#include "launches/gpu/gpu.h"
#include "launches/search/trial.h"

namespace twinptx::launches {

// Whether it has ended under every variant with no race and no fault, and so may go to a GPU.
bool is_safe_for_gpu(const Trial& trial);

class StagedLaunch {
 public:
  // The trial must be safe. It and the GPU must outlive this.
  StagedLaunch(Gpu& gpu, const Subject& subject, const Trial& trial, std::size_t side);

  // What the GPU leaves where the emulator wrote, with the emulator's addresses in its pointers.
  WrittenMemory run();
  // Of one launch, on memory as it was at first.
  double microseconds();

 private:
  struct Original {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    DeviceMemory copy;
  };

  void allocate_regions();
  void fill_regions();
  [[nodiscard]] std::optional<DeviceVariable> variable(const std::string& name) const;
  void translate_pointers(GranuleBytes& bytes) const;

  Gpu& gpu_;
  const Side& side_;
  const Trial& trial_;
  const Run& emulated_;
  DeviceModule module_;
  std::vector<RegionUse> uses_;  // of all sides together
  std::vector<DeviceMemory> buffers_;
  std::vector<std::uint64_t> addresses_;  // by region
  std::vector<Original> originals_;       // of what it both reads and writes
  DeviceLaunch launch_;
};

}  // namespace twinptx::launches
