// Runs probes on a GPU.
#pragma once

#include <chrono>

#include "hardware/driver.h"
#include "hardware/probe.h"

namespace twinptx::hardware {

// Its memory and modules last until the program ends.
class Gpu {
 public:
  Gpu() {
    open_gpu();
    for (auto* address : {&parameters_.in, &parameters_.out, &parameters_.scratch}) {
      DRIVER(cuMemAlloc_v2, reinterpret_cast<CUdeviceptr*>(address), buffer_bytes);
    }
  }

  std::vector<std::uint64_t> run(CUmodule module, const Probe& probe) {
    const auto inputs = probe.input_values();
    std::vector<std::uint64_t> outputs(probe.threads * probe.outputs.size());
    CUfunction kernel = nullptr;
    auto& [in, out, scratch, single, twice] = parameters_;
    void* arguments[] = {&in, &out, &scratch, &single, &twice};
    DRIVER(cuModuleGetFunction, &kernel, module, probe.kernel.c_str());
    DRIVER(cuMemcpyHtoD_v2, in, inputs.data(), 8 * inputs.size());
    DRIVER(cuMemsetD8_v2, out, 0, 8 * outputs.size());
    DRIVER(cuLaunchKernel, kernel, probe.threads / probe.block, 1, 1, probe.block, 1, 1, 0, nullptr,
           arguments, nullptr);
    wait_for(probe);
    DRIVER(cuMemcpyDtoH_v2, outputs.data(), out, 8 * outputs.size());
    return outputs;
  }

 private:
  // A kernel that ptxas has got wrong may never end. The end of the program then stops it.
  static void wait_for(const Probe& probe) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    while (driver_function<decltype(cuStreamQuery)>("cuStreamQuery")(nullptr) ==
           CUDA_ERROR_NOT_READY) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw Error("{} does not end", probe.kernel);
      }
    }
  }

  static constexpr std::size_t buffer_bytes = 64 << 20;
  Parameters parameters_;
};

}  // namespace twinptx::hardware
