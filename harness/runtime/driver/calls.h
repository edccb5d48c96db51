// The frame around each function of the driver API. Inside it, a function makes the runtime's call
// of the same meaning, or calls the core, and returns one of the runtime's error codes. Handles,
// flags and most codes have the same values in both APIs.
//
// Error codes, and their order where several apply, are those seen on an H200 under CUDA 13.0; see
// tests/cli/programs/driver_answers.cu.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <functional>

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::driver {

using cudart::Binary;
using cudart::Context;
using cudart::Contexts;
using cudart::error_of;
using cudart::process;
using cudart::store;
using cudart::valid_if;

using Body = std::function<cudaError_t()>;

// The runtime's name for CUDA_ERROR_INVALID_CONTEXT.
inline constexpr cudaError_t invalid_context = cudaErrorDeviceUninitialized;

// Each runs a call that needs what the one before it needs, and more.
CUresult early_call(const Body& body);
CUresult initialized_call(const Body& body);  // cuInit
CUresult handle_call(const Body& body);       // a working device
CUresult context_call(const Body& body);      // a current context

// Runs a call that names a device.
CUresult device_call(CUdevice device, const Body& body);
// Runs a call on a stream. Only a default stream needs a current context.
CUresult stream_call(CUstream stream, const Body& body);
// Makes one of the calls above, and tells if the device is not ready instead of waiting for it.
CUresult query_call(const std::function<CUresult()>& call);

bool is_default_stream(CUstream stream);

inline cudaError_t as_error(CUresult result) { return static_cast<cudaError_t>(result); }

// For the runtime, which takes addresses as pointers.
inline void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }
cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config);

}  // namespace twinptx::runtime::driver

// Exports the function NAME_v2 as NAME too, where the two take the same arguments.
#define TWINPTX_OLDER_NAME(name) \
  [[gnu::alias(#name "_v2")]] decltype(name##_v2) twinptx_older_##name __asm__(#name)
