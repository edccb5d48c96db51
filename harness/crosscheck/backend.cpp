#include "crosscheck/backend.h"

#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "support/error.h"

namespace twinptx {
namespace {

// The driver is opened at run time so that twinptx starts without one. It is never closed: it
// does not support being unloaded.
class Driver {
 public:
  Driver() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
    if (library_ == nullptr) {
      throw Error("the driver cannot be loaded ({})", dlerror());
    }
  }

  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const CUresult status = find<Function>(name)(arguments...); status != CUDA_SUCCESS) {
      const char* text = nullptr;
      find<decltype(cuGetErrorString)>("cuGetErrorString")(status, &text);
      if (text == nullptr) {
        text = "unknown";
      }
      throw Error("{} gave error {} ({})", name, static_cast<int>(status), text);
    }
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    void* const symbol = dlsym(library_, name);
    if (symbol == nullptr) {
      throw Error("libcuda.so.1 has no {}", name);
    }
    return reinterpret_cast<Function*>(symbol);
  }

  void* library_;
};

}  // namespace

Backend first_gpu() {
  const Driver driver;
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
