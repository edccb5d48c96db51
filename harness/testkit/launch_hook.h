// Lets the testkit see kernel launches. A test binary defines the runtime's launch functions
// itself, and they pass each call on to the real ones.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace twinptx {

class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  virtual void before_launch(const void* kernel, cudaStream_t stream) = 0;
  virtual void after_launch(cudaStream_t stream) = 0;
};

// For launches from the calling thread. Null for none.
void observe_launches(LaunchObserver* observer);

// From all threads so far. A graph counts as one; the driver and closed libraries are not seen.
std::uint64_t launch_count();

}  // namespace twinptx
