// Sums the counts of each kernel's launches for the journal.
#pragma once

#include "results/journal.h"
#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

class WorkCounter {
 public:
  void kernel_starts(Device& device);
  void kernel_ended(const Kernel& kernel, const emulator::LaunchResult& result, Device& device);

  [[nodiscard]] std::map<std::string, CountedWork> work() const;

 private:
  struct Sums {
    CountedWork work;
    std::string shapes;  // both are digests
    std::string inputs;
  };

  std::string inputs_;  // of the launch that is running
  std::map<std::string, Sums> kernels_;
};

}  // namespace twinptx::runtime::cudart
