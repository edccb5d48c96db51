// The calls that make streams, ask about them and wait for them, and host functions.

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

// Runs a call that only asks about a stream. `body` takes the StreamId and the Stream.
template <class Body>
cudaError_t about_stream(cudaStream_t handle, Body body) {
  return device_call([&](Device& device) {
    const auto id = resolve_stream(device, handle);
    const auto* const stream = device.streams().find(id);
    if (stream == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    return body(id, *stream);
  });
}

// Likewise, if it is one of those that invalidate the stream's capture.
template <class Body>
cudaError_t about_uncaptured_stream(cudaStream_t handle, Body body) {
  return about_stream(handle, [&](StreamId id, const Stream& stream) {
    const auto status = the_device().captures().check_uncapturable(id);
    return status == Status::success ? body(id, stream) : error_of(status);
  });
}

// `callback` takes the error of a kernel that has faulted, if any.
template <class Callback>
cudaError_t run_callback(cudaStream_t handle, bool is_valid, std::optional<HostCall> as_node,
                         Callback callback) {
  const auto returned = std::make_shared<Mark>();
  HostFunction work{.returned = returned, .as_node = as_node};
  if (is_valid) {
    work.call = [callback, returned](Status fault) {
      process().pacer.start_host_function([callback, fault] { callback(error_of(fault)); },
                                          returned);
    };
  }
  return host_call([&] {
    const auto error = submit(handle, work);
    process().pacer.await_host_function();
    return error;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return device_call([&](Device& device) {
    if (flags > cudaStreamNonBlocking) {
      return cudaErrorInvalidValue;
    }
    const auto id =
        device.streams().create({.is_blocking = flags == cudaStreamDefault, .priority = priority});
    process().contexts.own(static_cast<std::uint64_t>(id));
    return store(stream, handle_of<cudaStream_t>(id));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

// The handle is not resolved: no default stream can be destroyed.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return device_call([&](Device& device) {
    const StreamId id{address_of(stream)};
    device.captures().forget(id);
    return error_of(device.streams().destroy(id));
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  // Both are optional.
  store(least, lowest_priority);
  store(greatest, highest_priority);
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return about_uncaptured_stream(handle, [&](StreamId, const Stream& stream) {
    return store(flags, stream.is_blocking ? cudaStreamDefault : cudaStreamNonBlocking);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return about_stream(
      handle, [&](StreamId, const Stream& stream) { return store(priority, stream.priority); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return about_uncaptured_stream(handle, [&](StreamId, const Stream&) { return store(device, 0); });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* number) {
  return about_uncaptured_stream(handle,
                                 [&](StreamId id, const Stream&) { return store(number, id); });
}

// Every attribute of a stream is a hint about speed.
cudaError_t cudaStreamSetAttribute(cudaStream_t handle) {
  return about_stream(handle, [](StreamId, const Stream&) { return cudaSuccess; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return uncapturable_call(handle, [](Device&, StreamId stream) {
    return unsafe_call([&](Device& device) { return error_of(device.synchronize(stream)); });
  });
}

// A program that is told that the stream is idle may rely on it, so this counts as a wait.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return query_call([&] { return cudaStreamSynchronize(stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return run_callback(stream, function != nullptr, HostCall{function, data},
                      [=](cudaError_t fault) {
                        if (fault == cudaSuccess) {
                          function(data);
                        }
                      });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  void (*function)(cudaStream_t, cudaError_t, void*), void* data,
                                  unsigned flags) {
  return run_callback(stream, function != nullptr && flags == 0, std::nullopt,
                      [=](cudaError_t fault) { function(stream, fault, data); });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
