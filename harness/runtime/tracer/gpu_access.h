// The tracer's own use of a GPU. It must not disturb a capture that the program has under way, as a
// wait for the whole device or work in the legacy stream would. All of it needs the tracer's lock.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <optional>

namespace twinptx::runtime::tracer {

// The program has begun a capture in that stream, or is done with it.
void note_capture(cudaStream_t stream, bool is_under_way);
bool is_capturing(cudaStream_t stream);

// Meanwhile this thread may make the calls that a capture forbids.
class RelaxedCaptureMode {
 public:
  RelaxedCaptureMode();
  RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
  RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;
  ~RelaxedCaptureMode();

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Beside a capture, it waits only for the stream, if one is given.
cudaError_t wait_for_gpu(std::optional<cudaStream_t> stream = {});
// Both wait until they are done.
cudaError_t copy_from_gpu(void* to, const void* from, std::size_t bytes);
cudaError_t fill_on_gpu(void* to, int value, std::size_t bytes);

}  // namespace twinptx::runtime::tracer
