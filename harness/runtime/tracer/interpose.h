// What the functions share that the tracer puts in front of the runtime's and the driver's.
#pragma once

#include "runtime/common/stop.h"
#include "runtime/tracer/tracer.h"

namespace twinptx::runtime::tracer {

template <class Body>
auto with_tracer(Body body) {
  return guarded([&] {
    const std::scoped_lock lock(the_tracer().mutex);
    return body(the_tracer());
  });
}

// Returns `status`, which is that of the call that stored to `pointer`.
inline cudaError_t note_allocation(cudaError_t status, void* const* pointer, std::size_t bytes,
                                   AllocationKind kind) {
  if (status == cudaSuccess && bytes > 0) {
    with_tracer([&](Tracer& tracer) { tracer.memory().add_allocation(*pointer, bytes, kind); });
  }
  return status;
}

// The null stream is the thread's own in the calls that `--default-stream per-thread` selects.
inline cudaStream_t stream_meant(std::string_view name, cudaStream_t stream) {
  if (stream == nullptr && name.ends_with("_ptsz")) {
    return cudaStreamPerThread;
  }
  return stream;
}

}  // namespace twinptx::runtime::tracer
