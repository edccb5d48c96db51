#include "crosscheck/backend.h"

#include <cuda.h>

#include <array>

#include "support/cuda_driver.h"

namespace twinptx {

Backend first_gpu() {
  const CudaDriver driver;
  driver.call<decltype(cuInit)>("cuInit", 0U);
  CUdevice device = 0;
  driver.call<decltype(cuDeviceGet)>("cuDeviceGet", &device, 0);
  std::array<char, 256> name{};
  driver.call<decltype(cuDeviceGetName)>("cuDeviceGetName", name.data(), 255, device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.call<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &value, which, device);
    return value;
  };
  return {BackendKind::gpu, name.data(),
          fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR))};
}

Backend choose_backend(std::string_view choice) {
  try {
    if (choice != "cpu") {
      return first_gpu();
    }
  } catch (const Error& reason) {
    if (choice == "gpu") {
      throw Error("--on gpu needs an NVIDIA GPU, and there is none: {}", reason.what())
          .hint("run it on a machine that has one, or on the emulator with --on cpu");
    }
  }
  return {BackendKind::cpu, "emulator", "sm_90"};
}

}  // namespace twinptx
