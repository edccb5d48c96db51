// The calls for streams, host functions and events.

#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {

extern "C" {

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return context_call([&] { return cudaStreamCreateWithPriority(stream, flags, priority); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return handle_call([&] { return cudaStreamDestroy(stream); });
}
TWINPTX_OLDER_NAME(cuStreamDestroy);

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return stream_call(stream, [&] { return cudaStreamGetFlags(stream, flags); });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return stream_call(stream, [&] { return cudaStreamGetPriority(stream, priority); });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* number) {
  return stream_call(stream, [&] { return cudaStreamGetId(stream, number); });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  unsigned flags = 0;
  return stream_call(stream, [&] {
    const auto error = cudaStreamGetFlags(stream, &flags);
    return error == cudaSuccess ? store(device, 0) : error;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  unsigned flags = 0;
  return stream_call(stream, [&] {
    if (const auto error = cudaStreamGetFlags(stream, &flags); error != cudaSuccess) {
      return error;
    }
    auto* const owner = is_default_stream(stream)
                            ? Contexts::current()
                            : &process().contexts.owner_of(address_of(stream));
    return store(context, static_cast<void*>(owner));
  });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green_context) {
  store(green_context, nullptr);  // optional
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID which,
                              const CUstreamAttrValue* value) {
  return stream_call(stream, [&] {
    return cudaStreamSetAttribute(stream, static_cast<cudaStreamAttrID>(which),
                                  reinterpret_cast<const cudaStreamAttrValue*>(value));
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return stream_call(stream, [&] { return cudaStreamSynchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return query_call([&] { return stream_call(stream, [&] { return cudaStreamQuery(stream); }); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return stream_call(stream, [&] { return cudaStreamWaitEvent(stream, event, flags); });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return stream_call(stream, [&] { return cudaLaunchHostFunc(stream, function, data); });
}

// The code of a fault is the same in both APIs.
CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data,
                             unsigned flags) {
  const auto same = reinterpret_cast<cudaStreamCallback_t>(function);
  return stream_call(stream, [&] { return cudaStreamAddCallback(stream, same, data, flags); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return context_call([&] { return cudaEventCreateWithFlags(event, flags); });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return handle_call([&] { return cudaEventDestroy(event); });
}
TWINPTX_OLDER_NAME(cuEventDestroy);

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return stream_call(stream, [&] { return cudaEventRecordWithFlags(event, stream, flags); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, 0);
}

CUresult cuEventSynchronize(CUevent event) {
  return handle_call([&] { return cudaEventSynchronize(event); });
}

CUresult cuEventQuery(CUevent event) {
  return query_call([&] { return handle_call([&] { return cudaEventQuery(event); }); });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return query_call(
      [&] { return handle_call([&] { return cudaEventElapsedTime(milliseconds, start, end); }); });
}
TWINPTX_OLDER_NAME(cuEventElapsedTime);

}  // extern "C"
}  // namespace twinptx::runtime::driver
