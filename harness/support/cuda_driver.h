// NVIDIA's driver. It is opened at run time so that twinptx starts without one, and never closed,
// as it does not support being unloaded.
#pragma once

#include <dlfcn.h>

#include "support/error.h"

namespace twinptx {

class CudaDriver {
 public:
  CudaDriver() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
    if (library_ == nullptr) {
      throw Error("the driver cannot be loaded ({})", dlerror());
    }
  }

  // Returns its status, which is 0 for success.
  template <class Function, class... Arguments>
  int try_call(const char* name, Arguments... arguments) const {
    return static_cast<int>(find<Function>(name)(arguments...));
  }

  // Throws unless it succeeds.
  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int status = try_call<Function>(name, arguments...); status != 0) {
      const char* text = nullptr;
      find<int(int, const char**)>("cuGetErrorString")(status, &text);
      throw Error("{} gave error {} ({})", name, status, text != nullptr ? text : "unknown");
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

}  // namespace twinptx
