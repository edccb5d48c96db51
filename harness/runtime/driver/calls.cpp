#include "runtime/driver/calls.h"

#include <utility>

namespace twinptx::runtime::driver {
namespace {

CUresult result_of(cudaError_t error) {
  switch (error) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
      return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction:
      return CUDA_ERROR_INVALID_HANDLE;
    default:
      return static_cast<CUresult>(error);
  }
}

}  // namespace

CUresult early_call(const Body& body) {
  const bool was_in_driver_call = std::exchange(cudart::is_in_driver_call, true);
  const auto error = cudart::host_call(body);
  cudart::is_in_driver_call = was_in_driver_call;
  return result_of(error);
}

CUresult initialized_call(const Body& body) {
  return early_call([&] {
    if (!process().is_initialized || cudart::is_forked()) {
      return cudaErrorInitializationError;
    }
    return body();
  });
}

CUresult handle_call(const Body& body) {
  return initialized_call([&] { return cudart::device_call([&](Device&) { return body(); }); });
}

CUresult context_call(const Body& body) {
  return handle_call([&] {
    const auto* const context = Contexts::current();
    if (context == nullptr) {
      return invalid_context;
    }
    return context->is_live ? body() : cudaErrorContextIsDestroyed;
  });
}

CUresult device_call(CUdevice device, const Body& body) {
  return initialized_call([&] { return device == 0 ? body() : cudaErrorInvalidDevice; });
}

bool is_default_stream(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUresult stream_call(CUstream stream, const Body& body) {
  return is_default_stream(stream) ? context_call(body) : handle_call(body);
}

CUresult query_call(const std::function<CUresult()>& call) {
  return result_of(cudart::query_call([&] { return as_error(call()); }));
}

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {.gridDim = {config.gridDimX, config.gridDimY, config.gridDimZ},
          .blockDim = {config.blockDimX, config.blockDimY, config.blockDimZ},
          .dynamicSmemBytes = config.sharedMemBytes,
          .stream = config.hStream,
          .attrs = reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          .numAttrs = config.numAttrs};
}

}  // namespace twinptx::runtime::driver
