#include "runtime/tracer/next_runtime.h"

#include <dlfcn.h>

#include "runtime/common/stop.h"
#include "support/error.h"

namespace twinptx::runtime::tracer {

void* runtime_function(const char* name) {
  void* const function = dlsym(RTLD_NEXT, name);
  if (function == nullptr) {
    stop_program(
        Error("the program's CUDA runtime has no {}", name)
            .hint("comparing whole programs needs the shared runtime of CUDA 12.4 or later"));
  }
  return function;
}

const char* error_string(cudaError_t error) {
  return call_runtime<const char*>("cudaGetErrorString", error);
}

void require_success(cudaError_t error, std::string_view action) {
  if (error != cudaSuccess) {
    throw Error("cannot {} to record it: {}", action, error_string(error));
  }
}

LastErrorGuard::LastErrorGuard() : was_clear_(call_runtime("cudaPeekAtLastError") == cudaSuccess) {}

LastErrorGuard::~LastErrorGuard() {
  if (was_clear_) {
    call_runtime("cudaGetLastError");
  }
}

}  // namespace twinptx::runtime::tracer
