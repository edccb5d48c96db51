// The runtime's functions that the tracer stands in front of, through LD_PRELOAD. Each calls the
// runtime's own and tells the Tracer.

#include "runtime/tracer/interpose.h"

#include <utility>

#include "runtime/common/host_stack.h"
#include "runtime/common/refusals.h"
#include "runtime/common/stop.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/graph_plans.h"
#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/thread_names.h"
#include "runtime/tracer/tracer.h"

namespace twinptx::runtime::tracer {
namespace {

// In a capture, the memory is there only once the graph is launched.
cudaError_t note_ordered_allocation(const char* name, cudaError_t status, void** pointer,
                                    std::size_t bytes, cudaStream_t stream) {
  if (status != cudaSuccess || bytes == 0 || !is_capturing(stream_meant(name, stream))) {
    return note_allocation(status, pointer, bytes, AllocationKind::device);
  }
  return with_tracer([&](Tracer& tracer) {
    if (tracer.is_on_gpu()) {
      *pointer = the_graph_plans().stand_in_for(*pointer, bytes);
    }
    return status;
  });
}

// Under the lock throughout, or another thread could get the same address in between.
cudaError_t free_with(const char* name, void* pointer) {
  return with_tracer([&](Tracer& tracer) {
    const bool is_of_graph = the_graph_plans().address_behind(pointer) != nullptr;
    const auto status = is_of_graph ? cudaSuccess : call_runtime(name, pointer);
    if (status == cudaSuccess) {
      tracer.memory().remove_allocation(pointer);
    }
    return status;
  });
}

cudaError_t free_in_stream(const char* name, void* pointer, cudaStream_t stream) {
  return with_tracer([&](Tracer& tracer) {
    auto* const in_graph = the_graph_plans().address_behind(pointer);
    if (is_capturing(stream_meant(name, stream))) {
      return call_runtime(name, in_graph != nullptr ? in_graph : pointer, stream);
    }
    const auto status = in_graph != nullptr ? cudaSuccess : call_runtime(name, pointer, stream);
    if (status == cudaSuccess) {
      tracer.in_stream(stream_meant(name, stream),
                       [&tracer, pointer] { tracer.memory().remove_allocation(pointer); });
    }
    return status;
  });
}

// The call comes first, since it may wait for launches that are still to be traced.
cudaError_t reset_with(const char* name) {
  return with_tracer([&](Tracer& tracer) {
    const auto status = call_runtime(name);
    tracer.memory().remove_all();
    the_graph_plans().forget_memory();
    return status;
  });
}

// Where <<<...>>> stands. The launch itself comes from a stub, which lies at the kernel's own line.
HostStack& chevron_site() {
  thread_local auto* const site = new HostStack;
  return *site;
}

template <class... Arguments>
cudaError_t launch_with(const char* name, LaunchCall call, Arguments... arguments) {
  return with_tracer([&](Tracer& tracer) {
    call.thread = this_thread_name();
    call.stream = stream_meant(name, call.stream);
    call.has_chevrons = !chevron_site().empty();
    if (call.has_chevrons) {
      call.site = std::exchange(chevron_site(), {});
    } else {
      call.site = host_stack();
    }
    return tracer.trace_launch(std::move(call), [&] { return call_runtime(name, arguments...); });
  });
}

// With no `config` the call names no kernel, and so goes to the runtime untraced, to be refused.
LaunchCall call_of(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  if (config == nullptr) {
    return {};
  }
  return {function, config->gridDim, config->blockDim, arguments, config->stream};
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void __cudaRegisterFunction(void** module, const void* host, const char* device, const char* name,
                            int limit, void* thread, void* block, void* block_size, void* grid_size,
                            void* warp_size) {
  call_runtime<void>(__func__, module, host, device, name, limit, thread, block, block_size,
                     grid_size, warp_size);
  with_tracer([&](Tracer& tracer) { tracer.add_kernel(host, name); });
}

void __cudaRegisterVar(void** module, const void* host, const char* device, const char* name,
                       int is_extern, std::size_t bytes, int is_constant, int is_global) {
  call_runtime<void>(__func__, module, host, device, name, is_extern, bytes, is_constant,
                     is_global);
  if (is_extern == 0) {
    with_tracer([&](Tracer& tracer) { tracer.memory().add_variable(host, name, bytes, nullptr); });
  }
}

void __cudaRegisterManagedVar(void** module, const void* host, const char* device, const char* name,
                              int is_extern, std::size_t bytes, int is_constant, int is_global) {
  call_runtime<void>(__func__, module, host, device, name, is_extern, bytes, is_constant,
                     is_global);
  if (is_extern == 0) {
    with_tracer([&](Tracer& tracer) { tracer.memory().add_variable(host, name, bytes, module); });
  }
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  chevron_site() = guarded(host_stack);
  return call_runtime<unsigned>(__func__, grid, block, shared_bytes, stream);
}

cudaError_t cudaGetLastError() {
  note_last_error_read();
  return call_runtime(__func__);
}

cudaError_t cudaPeekAtLastError() {
  note_last_error_read();
  return call_runtime(__func__);
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return note_allocation(call_runtime(__func__, pointer, bytes), pointer, bytes,
                         AllocationKind::device);
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  const auto status = call_runtime(__func__, pointer, pitch, width, height);
  if (status != cudaSuccess) {
    return status;
  }
  return note_allocation(status, pointer, *pitch * height, AllocationKind::device);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* array, cudaExtent size) {
  const auto status = call_runtime(__func__, array, size);
  if (status != cudaSuccess) {
    return status;
  }
  const auto bytes = array->pitch * size.height * size.depth;
  return note_allocation(status, &array->ptr, bytes, AllocationKind::device);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return note_allocation(call_runtime(__func__, pointer, bytes, flags), pointer, bytes,
                         AllocationKind::host_visible);
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return note_allocation(call_runtime(__func__, pointer, bytes, flags), pointer, bytes,
                         AllocationKind::host_visible);
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return note_allocation(call_runtime(__func__, pointer, bytes), pointer, bytes,
                         AllocationKind::host_visible);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return note_allocation(call_runtime(__func__, pointer, bytes, flags), &pointer, bytes,
                         AllocationKind::registered);
}

cudaError_t cudaFree(void* pointer) { return free_with(__func__, pointer); }
cudaError_t cudaFreeHost(void* pointer) { return free_with(__func__, pointer); }
cudaError_t cudaHostUnregister(void* pointer) { return free_with(__func__, pointer); }

// A macro gives one body several names, such as those of `--default-stream per-thread`.
#define TWINPTX_GET_KERNEL(name)                                                         \
  cudaError_t name(const void** handle, const void* function) {                          \
    const auto status = call_runtime(#name, handle, function);                           \
    if (status == cudaSuccess) {                                                         \
      with_tracer([&](Tracer& tracer) { tracer.add_kernel_handle(*handle, function); }); \
    }                                                                                    \
    return status;                                                                       \
  }
TWINPTX_GET_KERNEL(cudaGetKernel)
TWINPTX_GET_KERNEL(__cudaGetKernel)

cudaError_t cudaDeviceReset() { return reset_with(__func__); }
cudaError_t cudaThreadExit() { return reset_with(__func__); }

#define TWINPTX_LAUNCH(name)                                                                     \
  cudaError_t name(const void* function, dim3 grid, dim3 block, void** arguments,                \
                   std::size_t shared_bytes, cudaStream_t stream) {                              \
    return launch_with(#name, {function, grid, block, arguments, stream}, function, grid, block, \
                       arguments, shared_bytes, stream);                                         \
  }

#define TWINPTX_STREAM_CALLS(suffix)                                                               \
  TWINPTX_LAUNCH(cudaLaunchKernel##suffix)                                                         \
  TWINPTX_LAUNCH(__cudaLaunchKernel##suffix)                                                       \
  TWINPTX_LAUNCH(cudaLaunchCooperativeKernel##suffix)                                              \
  cudaError_t cudaLaunchKernelExC##suffix(const cudaLaunchConfig_t* config, const void* function,  \
                                          void** arguments) {                                      \
    return launch_with(__func__, call_of(config, function, arguments), config, function,           \
                       arguments);                                                                 \
  }                                                                                                \
  cudaError_t cudaMallocAsync##suffix(void** pointer, std::size_t bytes, cudaStream_t stream) {    \
    return note_ordered_allocation(__func__, call_runtime(__func__, pointer, bytes, stream),       \
                                   pointer, bytes, stream);                                        \
  }                                                                                                \
  cudaError_t cudaMallocFromPoolAsync##suffix(void** pointer, std::size_t bytes,                   \
                                              cudaMemPool_t pool, cudaStream_t stream) {           \
    return note_ordered_allocation(__func__, call_runtime(__func__, pointer, bytes, pool, stream), \
                                   pointer, bytes, stream);                                        \
  }                                                                                                \
  cudaError_t cudaFreeAsync##suffix(void* pointer, cudaStream_t stream) {                          \
    return free_in_stream(__func__, pointer, stream);                                              \
  }
TWINPTX_STREAM_CALLS()
TWINPTX_STREAM_CALLS(_ptsz)

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
}  // namespace twinptx::runtime::tracer
