#include "runtime/tracer/next_runtime.h"

#include <dlfcn.h>

#include "runtime/common/loaded_libraries.h"
#include "runtime/common/stop.h"
#include "support/error.h"

namespace twinptx::runtime::tracer {

bool has_runtime() { return dlsym(RTLD_NEXT, "cudaMemcpy") != nullptr; }

void* runtime_function(const char* name) {
  void* const function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) {
    stop_program(
        Error("the program's CUDA runtime has no {}", name)
            .hint("comparing whole programs needs the shared runtime of CUDA 12.4 or later"));
  }
  return function;
}

void* driver_function(const char* name) {
  // The stand-in's libcuda.so.1 would lead back to the tracer.
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  static const bool is_emulated = stand_in_function("cuInit") != nullptr;
  void* function = nullptr;
  if (is_emulated) {
    function = stand_in_function(name);
  } else if (driver != nullptr) {
    function = dlsym(driver, name);
  }
  if (function == nullptr) {
    stop_program(Error("the CUDA driver has no {}", name)
                     .hint("comparing whole programs needs the driver of CUDA 12.4 or later"));
  }
  return function;
}

const char* error_string(cudaError_t error) {
  if (has_runtime()) {
    return call_runtime<const char*>("cudaGetErrorString", error);
  }
  const char* message = nullptr;
  call_driver("cuGetErrorString", error, &message);
  return message == nullptr ? "unrecognized error code" : message;
}

void require_success(cudaError_t error, std::string_view action) {
  if (error != cudaSuccess) {
    throw Error("cannot {} to record it: {}", action, error_string(error));
  }
}

LastErrorGuard::LastErrorGuard()
    : was_clear_(has_runtime() && call_runtime("cudaPeekAtLastError") == cudaSuccess) {}

LastErrorGuard::~LastErrorGuard() {
  if (was_clear_) {
    call_runtime("cudaGetLastError");
  }
}

}  // namespace twinptx::runtime::tracer
