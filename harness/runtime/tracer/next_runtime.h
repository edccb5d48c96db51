// Calls to the CUDA runtime and driver that lie behind the tracer, be they NVIDIA's or the
// stand-in.
#pragma once

#include <driver_types.h>

#include <string_view>

namespace twinptx::runtime::tracer {

// Ends the program if the runtime has no function of this name.
void* runtime_function(const char* name);

template <class Return = cudaError_t, class... Arguments>
Return call_runtime(const char* name, Arguments... arguments) {
  return reinterpret_cast<Return (*)(Arguments...)>(runtime_function(name))(arguments...);
}

// Likewise for the driver. Its codes are the runtime's, as far as the tracer looks at them.
void* driver_function(const char* name);

template <class... Arguments>
cudaError_t call_driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(driver_function(name))(arguments...);
}

bool has_runtime();

// Goes through the runtime, or through the driver in a program that has none.
template <class... Arguments>
cudaError_t call_either(const char* in_runtime, const char* in_driver, Arguments... arguments) {
  return has_runtime() ? call_runtime(in_runtime, arguments...)
                       : call_driver(in_driver, arguments...);
}

const char* error_string(cudaError_t error);
// For the tracer's own calls. `action` completes "cannot ... to record it".
void require_success(cudaError_t error, std::string_view action);

// The tracer's own calls must leave no error behind for the program to find.
class LastErrorGuard {
 public:
  LastErrorGuard();
  LastErrorGuard(const LastErrorGuard&) = delete;
  LastErrorGuard& operator=(const LastErrorGuard&) = delete;
  ~LastErrorGuard();

 private:
  bool was_clear_;
};

}  // namespace twinptx::runtime::tracer
