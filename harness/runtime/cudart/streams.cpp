#include "runtime/cudart/streams.h"

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {
namespace {

// Holds what blocking streams had done when they were destroyed, for the legacy stream to wait on.
constexpr emulator::Stream departed_streams = 3;
constexpr int highest_priority = -5;

bool is_blocking(const StreamState& state) { return (state.flags & cudaStreamNonBlocking) == 0; }

template <class Body>
cudaError_t about_stream(cudaStream_t handle, Body body) {
  return device_call([&](Context& context) {
    const auto* const state = context.streams.find(handle);
    return state ? body(*state) : cudaErrorInvalidResourceHandle;
  });
}

// The one flag of recording and awaiting an event needs a capture, and none can begin.
cudaError_t refuse_event_flags(unsigned flags) {
  return remember(flags == cudaEventRecordExternal ? cudaErrorIllegalState : cudaErrorInvalidValue);
}

// Runs the program's function outside the lock, as it may wait for a thread that calls the runtime.
// It may also tell another thread that the stream is idle, so it counts as a wait of the host.
template <class Function>
cudaError_t call_back(cudaStream_t handle, bool is_valid, Function function) {
  const auto status = stream_call(handle, [&](Context& context, emulator::Stream stream) {
    if (is_valid) {
      context.device.synchronize(context.device.record(stream));
    }
    return valid_if(is_valid);
  });
  if (status == cudaSuccess) {
    function(runtime().fault);
  }
  return status;
}

}  // namespace

thread_local bool default_is_per_thread = false;

std::uintptr_t new_handle() {
  static std::uintptr_t last = 0;
  return last += 16;
}

Streams::Streams(emulator::Device& device)
    : device_(device), streams_{{legacy_stream, {}}, {departed_streams, {}}} {}

cudaStream_t Streams::create(StreamState state) {
  return static_cast<cudaStream_t>(pointer_to(streams_.emplace(new_handle(), state).first->first));
}

bool Streams::destroy(cudaStream_t handle) {
  const auto stream = streams_.find(address_of(handle));
  if (stream == streams_.end() || stream->first <= departed_streams) {
    return false;
  }
  if (is_blocking(stream->second)) {
    device_.wait(departed_streams, device_.record(stream->first));
  }
  streams_.erase(stream);
  return true;
}

std::optional<emulator::Stream> Streams::number(cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (handle == nullptr && default_is_per_thread)) {
    thread_local const auto own = new_handle();
    return streams_.try_emplace(own).first->first;
  }
  const auto stream = handle == nullptr ? legacy_stream : address_of(handle);
  return streams_.contains(stream) ? std::optional(stream) : std::nullopt;
}

const StreamState* Streams::find(cudaStream_t handle) {
  const auto stream = number(handle);
  return stream ? &streams_.at(*stream) : nullptr;
}

std::optional<emulator::Stream> Streams::enter(cudaStream_t handle) {
  const auto stream = number(handle);
  if (stream == legacy_stream) {
    for (const auto& [other, state] : streams_) {
      if (other != legacy_stream && is_blocking(state)) {
        device_.wait(legacy_stream, device_.record(other));
      }
    }
  } else if (stream && is_blocking(streams_.at(*stream))) {
    device_.wait(*stream, device_.record(legacy_stream));
  }
  return stream;
}

cudaEvent_t Streams::create_event(unsigned flags) {
  return events_.emplace(static_cast<cudaEvent_t>(pointer_to(new_handle())), EventState{flags})
      .first->first;
}

bool Streams::destroy_event(cudaEvent_t handle) { return events_.erase(handle) > 0; }

EventState* Streams::find_event(cudaEvent_t handle) {
  const auto event = events_.find(handle);
  return event == events_.end() ? nullptr : &event->second;
}

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return device_call([&](Context& context) {
    if (flags > cudaStreamNonBlocking) {
      return cudaErrorInvalidValue;
    }
    return answer(stream,
                  context.streams.create({flags, std::clamp(priority, highest_priority, 0)}));
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return device_call([&](Context& context) {
    return context.streams.destroy(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  answer(least, 0);
  answer(greatest, highest_priority);
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return about_stream(stream, [&](const StreamState& state) { return answer(flags, state.flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return about_stream(stream,
                      [&](const StreamState& state) { return answer(priority, state.priority); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return about_stream(stream, [&](const StreamState&) { return answer(device, 0); });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return about_stream(
      stream, [&](const StreamState&) { return answer(id, *context().streams.number(stream)); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return about_stream(
      stream, [&](const StreamState&) { return answer(status, cudaStreamCaptureStatusNone); });
}

// Its further results mean something only during a capture, and none can begin.
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamIsCapturing(stream, status);
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamIsCapturing(stream, status);
}

// Every attribute of a stream is a hint about speed.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream) {
  return about_stream(stream, [](const StreamState&) { return cudaSuccess; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return stream_call(handle, [](Context& context, emulator::Stream stream) {
    context.device.synchronize(context.device.record(stream));
    return after_waiting();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  if (flags != 0) {
    return refuse_event_flags(flags);
  }
  return stream_call(handle, [&](Context& context, emulator::Stream stream) {
    const auto* const state = context.streams.find_event(event);
    if (state && state->mark) {
      context.device.wait(stream, *state->mark);
    }
    return state ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call_back(stream, function != nullptr, [&](cudaError_t fault) {
    if (fault == cudaSuccess) {
      function(data);
    }
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream,
                                  void (*function)(cudaStream_t, cudaError_t, void*), void* data,
                                  unsigned flags) {
  return call_back(stream, function != nullptr && flags == 0,
                   [&](cudaError_t fault) { function(stream, fault, data); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  constexpr unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
  return device_call([&](Context& context) {
    const bool is_shared_and_timed =
        (flags & (cudaEventInterprocess | cudaEventDisableTiming)) == cudaEventInterprocess;
    return (flags & ~known) != 0 || is_shared_and_timed
               ? cudaErrorInvalidValue
               : answer(event, context.streams.create_event(flags));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return device_call([&](Context& context) {
    return context.streams.destroy_event(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return stream_call(handle, [&](Context& context, emulator::Stream stream) {
    auto* const state = context.streams.find_event(event);
    if (state == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    state->mark = context.device.record(stream);
    state->time = std::chrono::steady_clock::now();
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return flags == 0 ? cudaEventRecord(event, stream) : refuse_event_flags(flags);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return device_call([&](Context& context) {
    const auto* const state = context.streams.find_event(event);
    if (state && state->mark) {
      context.device.synchronize(*state->mark);
    }
    return state ? after_waiting() : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return device_call([&](Context& context) {
    if (milliseconds == nullptr) {
      return cudaErrorInvalidValue;
    }
    const auto* const first = context.streams.find_event(start);
    const auto* const last = context.streams.find_event(end);
    for (const auto* state : {first, last}) {
      if (state == nullptr || !state->mark || (state->flags & cudaEventDisableTiming)) {
        return cudaErrorInvalidResourceHandle;
      }
    }
    return answer(milliseconds,
                  std::chrono::duration<float, std::milli>(last->time - first->time).count());
  });
}

// CUDA 12.8 and 12.9 call it by this name.
cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

}  // extern "C"
}  // namespace twinptx::cudart
