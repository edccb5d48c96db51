// The calls that make, record and wait for events.

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

// The one flag of recording and awaiting an event says that it is external, which needs a capture.
cudaError_t submit_with_flags(cudaStream_t handle, const Work& work, unsigned flags) {
  static_assert(cudaEventRecordExternal == cudaEventWaitExternal);
  return stream_call(handle, [&](Device& device, StreamId stream) {
    if (flags > cudaEventRecordExternal) {
      return cudaErrorInvalidValue;
    }
    if (flags != 0 && device.captures().find(stream) == nullptr) {
      return cudaErrorIllegalState;
    }
    return error_of(device.submit(stream, work));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  constexpr unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
  return device_call([&](Device& device) {
    const bool is_timed = (flags & cudaEventDisableTiming) == 0;
    const bool is_shared = (flags & cudaEventInterprocess) != 0;
    if ((flags & ~known) != 0 || (is_shared && is_timed)) {
      return cudaErrorInvalidValue;
    }
    const auto id = device.events().create(is_timed);
    device.events().find(id)->is_interprocess = is_shared;
    return store(event, handle_of<cudaEvent_t>(id));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return device_call(
      [&](Device& device) { return error_of(device.events().destroy(id_of(event))); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return submit(stream, RecordEvent{id_of(event)});
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return submit_with_flags(stream, RecordEvent{id_of(event), flags != 0}, flags);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return submit_with_flags(stream, WaitEvent{id_of(event), flags != 0}, flags);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return device_call([&](Device& device) {
    const auto* const known = device.events().find(id_of(event));
    if (known != nullptr && known->captured) {
      return error_of(Captures::check_host_wait(*known));
    }
    return unsafe_call([&](Device&) { return error_of(device.synchronize(id_of(event))); });
  });
}

// A program that is told that the event is complete may rely on it, so this counts as a wait.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return query_call([&] { return cudaEventSynchronize(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const auto measure = [&](Device& device) {
    if (milliseconds == nullptr) {
      return cudaErrorInvalidValue;
    }
    return store(milliseconds, device.events().elapsed_ms(id_of(start), id_of(end)));
  };
  return query_call([&] { return device_call(measure); });
}

// CUDA 12.8 and 12.9 call it by this name.
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
