// The driver's functions that the tracer stands in front of, and the runtime's that hand out the
// driver's functions and kernels. A program gets these from cuGetProcAddress too.

#include <cuda.h>
#include <dlfcn.h>

#include "runtime/common/host_stack.h"
#include "runtime/common/launch_buffer.h"
#include "runtime/common/loaded_libraries.h"
#include "runtime/tracer/gpu_access.h"
#include "runtime/tracer/interpose.h"
#include "runtime/tracer/next_runtime.h"
#include "runtime/tracer/thread_names.h"
#include "support/error.h"

namespace twinptx::runtime::tracer {
namespace {

CUresult as_result(cudaError_t status) { return static_cast<CUresult>(status); }

CUresult note_address(cudaError_t status, const CUdeviceptr* address, std::size_t bytes,
                      AllocationKind kind = AllocationKind::device) {
  return as_result(note_allocation(status, reinterpret_cast<void* const*>(address), bytes, kind));
}

// In a capture, the memory is there only once the graph is launched.
CUresult note_ordered_address(const char* name, cudaError_t status, const CUdeviceptr* address,
                              std::size_t bytes, CUstream stream) {
  return note_address(status, address, is_capturing(stream_meant(name, stream)) ? 0 : bytes);
}

// The emulator tells of each node itself. graph_plans.h follows only the runtime's calls.
CUresult launch_graph_in_driver(const char* name, CUgraphExec executable, CUstream stream) {
  return with_tracer([&](Tracer& tracer) {
    if (tracer.is_on_gpu()) {
      throw Error("on a GPU, the kernels of a graph that {} launches cannot be compared", name)
          .hint("compare the program with --on cpu");
    }
    return as_result(call_driver(name, executable, stream));
  });
}

// 0 for an address that CUDA does not know.
unsigned attribute_of(CUpointer_attribute which, std::uint64_t address) {
  unsigned value = 0;
  void* list = &value;
  call_driver("cuPointerGetAttributes", 1U, &which, &list, address);
  return value;
}

// Makes a call, and if that succeeds, tells the Tracer under the same lock.
template <class... Arguments>
CUresult call_and_note(const std::function<void(Tracer&)>& note, const char* name,
                       Arguments... arguments) {
  return with_tracer([&](Tracer& tracer) {
    const auto status = call_driver(name, arguments...);
    if (status == cudaSuccess) {
      note(tracer);
    }
    return as_result(status);
  });
}

CUresult free_address(const char* name, void* pointer) {
  return call_and_note([&](Tracer& tracer) { tracer.memory().remove_allocation(pointer); }, name,
                       pointer);
}

// After the end of a context or a module.
void forget_freed_memory(Tracer& tracer) {
  tracer.memory().remove_if([](std::uint64_t start) {
    return attribute_of(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, start) == 0;
  });
}

// `lookup` is given both results, of which the program may want only one.
template <class Lookup>
cudaError_t note_variable(void* address, std::size_t* bytes, const char* symbol, Lookup lookup) {
  AddressRange range;
  const auto status = lookup(address, bytes);
  if (status == cudaSuccess && lookup(&range.address, &range.bytes) == cudaSuccess) {
    with_tracer([&](Tracer& tracer) {
      const bool is_managed = attribute_of(CU_POINTER_ATTRIBUTE_IS_MANAGED, range.address) != 0;
      tracer.memory().add_filled({range, {}, symbol}, !is_managed);
    });
  }
  return status;
}

cudaError_t note_kernel(cudaError_t status, void* const* kernel, const char* symbol) {
  if (status == cudaSuccess) {
    with_tracer([&](Tracer& tracer) { tracer.add_kernel(*kernel, symbol); });
  }
  return status;
}

// Tells the Tracer of a CUfunction or a CUkernel, each time, as handles are used again. Returns
// where its parameters lie.
std::vector<AddressRange> learn_kernel(Tracer& tracer, const void* kernel) {
  const char* symbol = nullptr;
  const bool is_function = call_driver("cuFuncGetName", &symbol, kernel) == cudaSuccess;
  if (!is_function && call_driver("cuKernelGetName", &symbol, kernel) != cudaSuccess) {
    return {};
  }
  const auto* const query = is_function ? "cuFuncGetParamInfo" : "cuKernelGetParamInfo";
  std::vector<AddressRange> parameters;
  std::vector<std::size_t> sizes;
  for (AddressRange next;
       call_driver(query, kernel, sizes.size(), &next.address, &next.bytes) == cudaSuccess;) {
    parameters.push_back(next);
    sizes.push_back(next.bytes);
  }
  tracer.add_kernel(kernel, symbol);
  tracer.set_parameter_sizes(kernel, std::move(sizes));
  return parameters;
}

CUresult launch_in_driver(const char* name, LaunchCall call, void** extra,
                          const std::function<cudaError_t()>& start) {
  return as_result(with_tracer([&](Tracer& tracer) {
    const auto parameters = learn_kernel(tracer, call.function);
    std::string buffer(launch_buffer(extra).value_or(""));
    std::vector<void*> arguments;
    if (!buffer.empty() && !parameters.empty()) {
      buffer.resize(parameters.back().address + parameters.back().bytes);
      for (const auto& parameter : parameters) {
        arguments.push_back(buffer.data() + parameter.address);
      }
      call.arguments = arguments.data();
    }
    call.thread = this_thread_name();
    call.stream = stream_meant(name, call.stream);
    call.site = host_stack();
    return tracer.trace_launch(std::move(call), start);
  }));
}

CUresult launch_as_configured(const char* name, const CUlaunchConfig* config, CUfunction function,
                              void** arguments, void** extra) {
  const auto start = [&] { return call_driver(name, config, function, arguments, extra); };
  if (config == nullptr) {
    return as_result(start());
  }
  const dim3 grid{config->gridDimX, config->gridDimY, config->gridDimZ};
  const dim3 block{config->blockDimX, config->blockDimY, config->blockDimZ};
  return launch_in_driver(name, {function, grid, block, arguments, config->hStream}, extra, start);
}

// Memory is watched from when a mapping of it gets access.
struct VirtualMemory {
  struct Mapping {
    std::size_t bytes = 0;
    CUmemGenericAllocationHandle handle = 0;
  };

  std::set<CUmemGenericAllocationHandle> unused;  // nothing has had access to these
  std::map<std::uint64_t, Mapping> mappings;
};

VirtualMemory& virtual_memory() {
  static auto* const state = new VirtualMemory;
  return *state;
}

void note_access(Tracer& tracer, const AddressRange& range, CUmemAccess_flags access) {
  auto& [unused, mappings] = virtual_memory();
  for (const auto& [start, mapping] : mappings) {
    if (start - range.address >= range.bytes) {
      continue;
    }
    if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
      tracer.memory().remove_allocation(pointer_to(start));
    } else if (unused.erase(mapping.handle) != 0 && access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
      tracer.memory().add_allocation(pointer_to(start), mapping.bytes, AllocationKind::device);
    } else {
      tracer.memory().add_filled({{start, mapping.bytes}, {this_thread_name()}}, true);
    }
  }
}

// Puts the tracer's function of the same name in the place of the driver's, if it has one.
cudaError_t divert(cudaError_t status, void** function) {
  Dl_info found{};
  if (status == cudaSuccess && *function != nullptr && dladdr(*function, &found) != 0 &&
      found.dli_saddr == *function) {
    if (void* const own = tracer_function(found.dli_sname)) {
      *function = own;
    }
  }
  return status;
}

}  // namespace

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  return note_address(call_driver(__func__, address, bytes), address, bytes);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, std::size_t* pitch, std::size_t width,
                            std::size_t height, unsigned element_bytes) {
  const auto status = call_driver(__func__, address, pitch, width, height, element_bytes);
  return note_address(status, address, status == cudaSuccess ? *pitch * height : 0);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return note_address(call_driver(__func__, address, bytes, flags), address, bytes,
                      AllocationKind::host_visible);
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return as_result(note_allocation(call_driver(__func__, pointer, bytes, flags), pointer, bytes,
                                   AllocationKind::host_visible));
}

CUresult cuMemAllocHost_v2(void** pointer, std::size_t bytes) {
  return as_result(note_allocation(call_driver(__func__, pointer, bytes), pointer, bytes,
                                   AllocationKind::host_visible));
}

CUresult cuMemHostRegister_v2(void* pointer, std::size_t bytes, unsigned flags) {
  return as_result(note_allocation(call_driver(__func__, pointer, bytes, flags), &pointer, bytes,
                                   AllocationKind::registered));
}

CUresult cuMemFree_v2(CUdeviceptr address) { return free_address(__func__, pointer_to(address)); }
CUresult cuMemFreeHost(void* pointer) { return free_address(__func__, pointer); }
CUresult cuMemHostUnregister(void* pointer) { return free_address(__func__, pointer); }

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* kind, unsigned long long flags) {
  const auto note = [&](Tracer&) { virtual_memory().unused.insert(*handle); };
  return call_and_note(note, __func__, handle, bytes, kind, flags);
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  const auto note = [&](Tracer&) { virtual_memory().mappings[start] = {bytes, handle}; };
  return call_and_note(note, __func__, start, bytes, offset, handle, flags);
}

CUresult cuMemSetAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* list,
                        std::size_t count) {
  const auto note = [&](Tracer& tracer) { note_access(tracer, {start, bytes}, list->flags); };
  return call_and_note(note, __func__, start, bytes, list, count);
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes) {
  const auto note = [&](Tracer& tracer) {
    note_access(tracer, {start, bytes}, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    auto& mappings = virtual_memory().mappings;
    mappings.erase(mappings.lower_bound(start), mappings.lower_bound(start + bytes));
  };
  return call_and_note(note, __func__, start, bytes);
}

// Under names of their own, since cuda.h renames the older ones.
#define TWINPTX_ENDING(name, Handle)                          \
  CUresult twinptx_##name(Handle handle) __asm__(#name);      \
  CUresult twinptx_##name(Handle handle) {                    \
    return call_and_note(forget_freed_memory, #name, handle); \
  }
TWINPTX_ENDING(cuCtxDestroy, CUcontext)
TWINPTX_ENDING(cuCtxDestroy_v2, CUcontext)
TWINPTX_ENDING(cuDevicePrimaryCtxRelease, CUdevice)
TWINPTX_ENDING(cuDevicePrimaryCtxRelease_v2, CUdevice)
TWINPTX_ENDING(cuDevicePrimaryCtxReset, CUdevice)
TWINPTX_ENDING(cuDevicePrimaryCtxReset_v2, CUdevice)
TWINPTX_ENDING(cuModuleUnload, CUmodule)
TWINPTX_ENDING(cuLibraryUnload, CUlibrary)

cudaError_t cudaLibraryUnload(void* library) {
  return with_tracer([&](Tracer& tracer) {
    const auto status = call_runtime("cudaLibraryUnload", library);
    forget_freed_memory(tracer);
    return status;
  });
}

#define TWINPTX_GET_VARIABLE(Result, name, Address, Handle, call)                       \
  Result name(Address address, std::size_t* bytes, Handle handle, const char* symbol) { \
    const auto lookup = [&](void* start, std::size_t* size) {                           \
      return call(#name, start, size, handle, symbol);                                  \
    };                                                                                  \
    return static_cast<Result>(note_variable(address, bytes, symbol, lookup));          \
  }
TWINPTX_GET_VARIABLE(CUresult, cuModuleGetGlobal_v2, CUdeviceptr*, CUmodule, call_driver)
TWINPTX_GET_VARIABLE(CUresult, cuLibraryGetGlobal, CUdeviceptr*, CUlibrary, call_driver)
TWINPTX_GET_VARIABLE(CUresult, cuLibraryGetManaged, CUdeviceptr*, CUlibrary, call_driver)
TWINPTX_GET_VARIABLE(cudaError_t, cudaLibraryGetGlobal, void*, CUlibrary, call_runtime)
TWINPTX_GET_VARIABLE(cudaError_t, cudaLibraryGetManaged, void*, CUlibrary, call_runtime)

// The runtime launches these too.
cudaError_t cudaLibraryGetKernel(void** kernel, void* library, const char* symbol) {
  return note_kernel(call_runtime(__func__, kernel, library, symbol), kernel, symbol);
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* symbol) {
  const auto status = call_driver(__func__, kernel, library, symbol);
  return as_result(note_kernel(status, reinterpret_cast<void**>(kernel), symbol));
}

CUresult cuGetProcAddress_v2(const char* call, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* result) {
  return as_result(divert(call_driver(__func__, call, function, version, flags, result), function));
}

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char* call, void** function, int version, cuuint64_t flags) {
  return as_result(divert(call_driver(__func__, call, function, version, flags), function));
}

#define TWINPTX_DRIVER_STREAM_CALLS(suffix)                                                        \
  CUresult cuLaunchKernel##suffix(                                                                 \
      CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y, \
      unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {  \
    const auto* const name = __func__;                                                             \
    return launch_in_driver(                                                                       \
        name, {function, {x, y, z}, {block_x, block_y, block_z}, arguments, stream}, extra, [&] {  \
          return call_driver(name, function, x, y, z, block_x, block_y, block_z, shared_bytes,     \
                             stream, arguments, extra);                                            \
        });                                                                                        \
  }                                                                                                \
  CUresult cuLaunchCooperativeKernel##suffix(                                                      \
      CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y, \
      unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments) {                \
    const auto* const name = __func__;                                                             \
    return launch_in_driver(name,                                                                  \
                            {function, {x, y, z}, {block_x, block_y, block_z}, arguments, stream}, \
                            nullptr, [&] {                                                         \
                              return call_driver(name, function, x, y, z, block_x, block_y,        \
                                                 block_z, shared_bytes, stream, arguments);        \
                            });                                                                    \
  }                                                                                                \
  CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig* config, CUfunction function,             \
                                    void** arguments, void** extra) {                              \
    return launch_as_configured(__func__, config, function, arguments, extra);                     \
  }                                                                                                \
  CUresult cuMemAllocAsync##suffix(CUdeviceptr* address, std::size_t bytes, CUstream stream) {     \
    return note_ordered_address(__func__, call_driver(__func__, address, bytes, stream), address,  \
                                bytes, stream);                                                    \
  }                                                                                                \
  CUresult cuMemAllocFromPoolAsync##suffix(CUdeviceptr* address, std::size_t bytes,                \
                                           CUmemoryPool pool, CUstream stream) {                   \
    return note_ordered_address(__func__, call_driver(__func__, address, bytes, pool, stream),     \
                                address, bytes, stream);                                           \
  }                                                                                                \
  CUresult cuMemFreeAsync##suffix(CUdeviceptr address, CUstream stream) {                          \
    const auto note = [address, meant = stream_meant(__func__, stream)](Tracer& tracer) {          \
      if (!is_capturing(meant)) {                                                                  \
        tracer.in_stream(meant, [&tracer, address] {                                               \
          tracer.memory().remove_allocation(pointer_to(address));                                  \
        });                                                                                        \
      }                                                                                            \
    };                                                                                             \
    return call_and_note(note, __func__, address, stream);                                         \
  }                                                                                                \
  CUresult cuGraphLaunch##suffix(CUgraphExec executable, CUstream stream) {                        \
    return launch_graph_in_driver(__func__, executable, stream);                                   \
  }                                                                                                \
  cudaError_t cudaGetDriverEntryPoint##suffix(const char* call, void** function,                   \
                                              unsigned long long flags, void* result) {            \
    return divert(call_runtime(__func__, call, function, flags, result), function);                \
  }                                                                                                \
  cudaError_t cudaGetDriverEntryPointByVersion##suffix(const char* call, void** function,          \
                                                       unsigned version, unsigned long long flags, \
                                                       void* result) {                             \
    return divert(call_runtime(__func__, call, function, version, flags, result), function);       \
  }
TWINPTX_DRIVER_STREAM_CALLS()
TWINPTX_DRIVER_STREAM_CALLS(_ptsz)

}  // extern "C"
}  // namespace twinptx::runtime::tracer
