// Calls to the CUDA runtime that is loaded after the tracer, be that NVIDIA's or the stand-in.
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
