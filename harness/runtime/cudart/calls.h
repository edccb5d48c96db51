// The frame around each function of the runtime API: the lock, the errors that come before any
// other, and the last error. Inside it, a function checks and converts its arguments, calls the
// core, and maps the result with error_of.
//
// Error codes, and their order where several apply, are those seen on an H200 under CUDA 12.6 and
// 13.0; see tests/cli/programs/api_answers.cu.
#pragma once

#include <driver_types.h>

#include <mutex>

#include "runtime/common/address.h"
#include "runtime/common/stop.h"
#include "runtime/core/device.h"
#include "runtime/cudart/errors.h"
#include "runtime/cudart/exports.h"
#include "runtime/cudart/process.h"

namespace twinptx::runtime::cudart {

// A handle of the API is the core's number, as a pointer.
template <class Handle, class Id>
Handle handle_of(Id id) {
  return static_cast<Handle>(pointer_to(static_cast<std::uint64_t>(id)));
}
inline EventId id_of(cudaEvent_t handle) { return EventId{address_of(handle)}; }
inline PoolId id_of(cudaMemPool_t handle) { return PoolId{address_of(handle)}; }
// Also for the handles that stand for a default stream.
StreamId resolve_stream(Device& device, cudaStream_t handle);

// The error for an address that the program never registered as a kernel's.
cudaError_t unknown_kernel_error(const void* function);

// Runs a call that works whatever state the device is in. If `body` finds the device not ready, the
// outermost call waits and runs it again.
template <class Body>
cudaError_t host_call(Body body) {
  return guarded([&] {
    const std::scoped_lock lock(process().mutex);
    const CallScope scope;
    note_call();
    cudaError_t error = body();
    while (error == cudaErrorNotReady && scope.is_outermost()) {
      process().pacer.await_progress();
      error = body();
    }
    process().pacer.watch_backlog();
    if (scope.is_outermost()) {
      note_result(error);
    }
    return set_last_error(error);
  });
}

// Makes another call, and tells if the device is not ready instead of waiting for it.
template <class Call>
cudaError_t query_call(Call call) {
  return guarded([&] {
    const std::scoped_lock lock(process().mutex);
    const CallScope scope;
    const cudaError_t error = call();
    if (error == cudaErrorNotReady && process().pacer.catch_up()) {
      return call();
    }
    return error;
  });
}

// Runs a call that needs a working device. `body` takes the Device.
template <class Body>
cudaError_t device_call(Body body) {
  return host_call([&] {
    if (is_forked()) {
      return cudaErrorInitializationError;
    }
    if (is_in_host_function()) {
      return cudaErrorNotPermitted;
    }
    if (!is_in_driver_call && !process().contexts.enter_runtime()) {
      return cudaErrorContextIsDestroyed;
    }
    auto& device = the_device();
    if (device.sticky_error() != Status::success) {
      return error_of(device.sticky_error());
    }
    return body(device);
  });
}

// For a call that a capture may forbid, by its mode and by this thread's.
Status check_unsafe_call(Device& device);

// Runs such a call. `body` takes the Device.
template <class Body>
cudaError_t unsafe_call(Body body) {
  return device_call([&](Device& device) {
    const auto status = check_unsafe_call(device);
    return status == Status::success ? body(device) : error_of(status);
  });
}

// Runs a call that takes its place in a stream, even if its other arguments are wrong. `body` takes
// the Device and the StreamId.
template <class Body>
cudaError_t stream_call(cudaStream_t handle, Body body) {
  return device_call([&](Device& device) {
    const auto stream = resolve_stream(device, handle);
    if (const auto status = device.enter(stream); status != Status::success) {
      return error_of(status);
    }
    const cudaError_t error = body(device, stream);
    save_journal_if_changed();
    return error;
  });
}

// Likewise, for a call that no capture can take.
template <class Body>
cudaError_t uncapturable_call(cudaStream_t handle, Body body) {
  return stream_call(handle, [&](Device& device, StreamId stream) {
    const auto status = device.captures().check_uncapturable(stream);
    return status == Status::success ? body(device, stream) : error_of(status);
  });
}

// Runs a call about a kernel. `body` takes the Device and the Kernel.
template <class Body>
cudaError_t kernel_call(const void* function, Body body) {
  return device_call([&](Device& device) {
    const auto* const kernel = process().registry.find_kernel(device, function);
    if (kernel == nullptr) {
      return unknown_kernel_error(function);
    }
    return body(device, *kernel);
  });
}

// A whole call that does no more than add this work to a stream.
cudaError_t submit(cudaStream_t handle, const Work& work);

inline cudaError_t valid_if(bool condition) {
  return condition ? cudaSuccess : cudaErrorInvalidValue;
}

// Stores a call's result where the program asked for it.
template <class T, class Value>
cudaError_t store(T* to, Value value) {
  if (to == nullptr) {
    return cudaErrorInvalidValue;
  }
  *to = static_cast<T>(value);
  return cudaSuccess;
}

// Likewise, if there is one.
template <class T, class Value>
cudaError_t store(T* to, Result<Value> result) {
  if (result.status != Status::success) {
    return error_of(result.status);
  }
  return store(to, result.value);
}

// An allocation that fails stores a null pointer. `to` is not null.
cudaError_t store_allocation(void** to, Result<Address> result);

}  // namespace twinptx::runtime::cudart
