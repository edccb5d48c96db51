#include "runtime/tracer/gpu_access.h"

#include <set>

#include "runtime/tracer/next_runtime.h"

namespace twinptx::runtime::tracer {
namespace {

std::set<cudaStream_t>& capture_origins() {
  static auto* const streams = new std::set<cudaStream_t>;
  return *streams;
}

// `call` takes a stream that nothing else waits for.
template <class Call>
cudaError_t in_own_stream(Call call) {
  const RelaxedCaptureMode relaxed;
  cudaStream_t stream = nullptr;
  auto error = call_either("cudaStreamCreateWithFlags", "cuStreamCreate", &stream,
                           unsigned{cudaStreamNonBlocking});
  if (error != cudaSuccess) {
    return error;
  }
  error = call(stream);
  const auto waited = call_either("cudaStreamSynchronize", "cuStreamSynchronize", stream);
  call_either("cudaStreamDestroy", "cuStreamDestroy_v2", stream);
  return error != cudaSuccess ? error : waited;
}

}  // namespace

void note_capture(cudaStream_t stream, bool is_under_way) {
  if (is_under_way) {
    capture_origins().insert(stream);
  } else {
    capture_origins().erase(stream);
  }
}

bool is_capturing(cudaStream_t stream) {
  if (stream == nullptr) {
    return false;
  }
  const LastErrorGuard guard;
  auto status = cudaStreamCaptureStatusNone;
  call_either("cudaStreamIsCapturing", "cuStreamIsCapturing", stream, &status);
  return status != cudaStreamCaptureStatusNone;
}

RelaxedCaptureMode::RelaxedCaptureMode() {
  call_either("cudaThreadExchangeStreamCaptureMode", "cuThreadExchangeStreamCaptureMode", &mode_);
}

RelaxedCaptureMode::~RelaxedCaptureMode() {
  call_either("cudaThreadExchangeStreamCaptureMode", "cuThreadExchangeStreamCaptureMode", &mode_);
}

cudaError_t wait_for_gpu(std::optional<cudaStream_t> stream) {
  if (capture_origins().empty()) {
    return call_either("cudaDeviceSynchronize", "cuCtxSynchronize");
  }
  const RelaxedCaptureMode relaxed;
  if (!stream) {
    return cudaSuccess;
  }
  // The launch that follows gets the same answer.
  const auto error = call_either("cudaStreamSynchronize", "cuStreamSynchronize", *stream);
  return error == cudaErrorStreamCaptureImplicit ? cudaSuccess : error;
}

cudaError_t copy_from_gpu(void* to, const void* from, std::size_t bytes) {
  if (capture_origins().empty()) {
    return call_either("cudaMemcpy", "cuMemcpyDtoH_v2", to, from, bytes, cudaMemcpyDeviceToHost);
  }
  return in_own_stream([&](cudaStream_t stream) {
    return has_runtime()
               ? call_runtime("cudaMemcpyAsync", to, from, bytes, cudaMemcpyDeviceToHost, stream)
               : call_driver("cuMemcpyDtoHAsync_v2", to, from, bytes, stream);
  });
}

cudaError_t fill_on_gpu(void* to, int value, std::size_t bytes) {
  if (capture_origins().empty()) {
    call_either("cudaMemset", "cuMemsetD8_v2", to, value, bytes);
    return wait_for_gpu();
  }
  return in_own_stream([&](cudaStream_t stream) {
    return call_either("cudaMemsetAsync", "cuMemsetD8Async", to, value, bytes, stream);
  });
}

}  // namespace twinptx::runtime::tracer
