#include "runtime/cudart/calls.h"

#include <cassert>

#include "support/error.h"

namespace twinptx::runtime::cudart {

thread_local bool default_is_per_thread = false;
thread_local bool is_in_driver_call = false;

StreamId resolve_stream(Device& device, cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (handle == nullptr && default_is_per_thread)) {
    thread_local const auto own = device.streams().create();
    device.streams().revive(own);
    return own;
  }
  if (handle == nullptr || handle == cudaStreamLegacy) {
    return legacy_stream;
  }
  return StreamId{address_of(handle)};
}

cudaError_t unknown_kernel_error(const void* function) {
  if (function == nullptr || abi_major == 12) {
    return cudaErrorInvalidDeviceFunction;
  }
  return cudaErrorInvalidResourceHandle;
}

cudaError_t submit(cudaStream_t handle, const Work& work) {
  return stream_call(handle, [&](Device& device, StreamId stream) {
    return error_of(device.submit(stream, work));
  });
}

cudaError_t store_allocation(void** to, Result<Address> result) {
  assert(to != nullptr);
  *to = pointer_to(result.value);
  if (result.value != 0) {
    process().contexts.own(result.value);
  }
  return error_of(result.status);
}

void refuse_call(const char* name) {
  stop_program(Error("the emulator does not support {}", name)
                   .hint("run this program on a GPU; docs/emulator.md lists what is supported"));
}

}  // namespace twinptx::runtime::cudart
