// The calls of both APIs that share memory, pools and events with another process.

#include "runtime/driver/sharing.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstring>

namespace twinptx::runtime::driver {
namespace {

enum class Shared : std::uint32_t { nothing = 0, memory = 0x7470'6d65, event = 0x7470'6576 };

// What the 64 bytes of a handle begin with.
struct SharedHandle {
  Shared kind{};
  pid_t process = 0;
  int descriptor = -1;  // of memory
};

template <class Handle>
cudaError_t store_handle(Handle* to, const SharedHandle& contents) {
  Handle handle{};
  std::memcpy(&handle, &contents, sizeof contents);
  return store(to, handle);
}

SharedHandle contents_of(const void* handle) {
  SharedHandle contents;
  if (handle != nullptr) {
    std::memcpy(static_cast<void*>(&contents), handle, sizeof contents);
  }
  return contents;
}

void note_sharing() {
  process().journal.note_unchecked("races between processes, on the memory that they share");
  cudart::save_journal_if_changed();
}

template <class Handle>
cudaError_t export_memory(Handle* handle, const void* pointer, bool is_from_pool) {
  return cudart::device_call([&](Device& device) {
    const auto* const allocation = device.memory().find(address_of(pointer));
    const auto start = allocation == nullptr ? 0 : allocation->address;
    if (!device.memory().was_allocated(start, MemoryKind::device) ||
        device.memory().is_from_pool(start) != is_from_pool ||
        device.mappings().find(start) != nullptr) {
      return cudaErrorInvalidValue;
    }
    // A kernel that has paused holds on to where the memory is.
    if (device.paused_kernel() != nullptr) {
      return cudaErrorNotReady;
    }
    const int descriptor = device.memory().share(start).descriptor();
    return store_handle(handle, {Shared::memory, getpid(), descriptor});
  });
}

cudaError_t import_memory(void** pointer, const void* handle) {
  return cudart::device_call([&](Device& device) {
    const auto shared = contents_of(handle);
    if (pointer == nullptr || shared.kind != Shared::memory) {
      return cudaErrorInvalidValue;
    }
    if (shared.process == getpid()) {
      return invalid_context;
    }
    const auto pages = SharedPages::open(shared.process, shared.descriptor);
    if (!pages) {
      return cudaErrorInvalidValue;
    }
    note_sharing();
    return cudart::store_allocation(pointer, {Status::success, device.memory().adopt(pages)});
  });
}

}  // namespace

cudaError_t export_descriptor(void* to, const SharedPages& pages) {
  if (to == nullptr || pages.descriptor() < 0) {
    return cudaErrorInvalidValue;
  }
  return store(static_cast<int*>(to), fcntl(pages.descriptor(), F_DUPFD, 0));
}

std::shared_ptr<SharedPages> import_descriptor(const void* descriptor) {
  note_sharing();
  return SharedPages::open(getpid(), static_cast<int>(address_of(descriptor)));
}

extern "C" {

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return export_memory(handle, pointer, /*is_from_pool=*/false);
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned /*flags*/) {
  return import_memory(pointer, &handle);
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) { return cudaFree(pointer); }

// Work is done by the time that its event is recorded, so an event has no state to share.
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return cudart::device_call([&](Device& device) {
    const auto* const own = device.events().find(cudart::id_of(event));
    if (own == nullptr || !own->is_interprocess) {
      return cudaErrorInvalidResourceHandle;
    }
    return store_handle(handle, {Shared::event, getpid()});
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return cudart::device_call([&](Device&) {
    const auto shared = contents_of(&handle);
    if (shared.kind != Shared::event) {
      return cudaErrorInvalidValue;
    }
    if (shared.process == getpid()) {
      return invalid_context;
    }
    return cudaEventCreateWithFlags(event, cudaEventInterprocess | cudaEventDisableTiming);
  });
}

// A pool holds no memory of its own, so its descriptor only shows that it was exported.
cudaError_t cudaMemPoolExportToShareableHandle(void* descriptor, cudaMemPool_t handle,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  return cudart::device_call([&](Device& device) {
    const auto* const pool = device.pools().find(cudart::id_of(handle));
    if (pool == nullptr || !pool->is_exportable || type != cudaMemHandleTypePosixFileDescriptor ||
        flags != 0) {
      return cudaErrorInvalidValue;
    }
    return export_descriptor(descriptor, *SharedPages::create(1));
  });
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* descriptor,
                                                 cudaMemAllocationHandleType type, unsigned flags) {
  return cudart::device_call([&](Device& device) {
    if (type != cudaMemHandleTypePosixFileDescriptor || flags != 0 ||
        !import_descriptor(descriptor)) {
      return cudaErrorInvalidValue;
    }
    return store(pool, cudart::handle_of<cudaMemPool_t>(device.pools().create()));
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData* handle, void* pointer) {
  return export_memory(handle, pointer, /*is_from_pool=*/true);
}

cudaError_t cudaMemPoolImportPointer(void** pointer, cudaMemPool_t pool,
                                     cudaMemPoolPtrExportData* handle) {
  return cudart::device_call([&](Device& device) {
    const bool is_pool = device.pools().find(cudart::id_of(pool)) != nullptr;
    return is_pool ? import_memory(pointer, handle) : cudaErrorInvalidValue;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return context_call(
      [&] { return export_memory(handle, pointer_to(address), /*is_from_pool=*/false); });
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle, unsigned /*flags*/) {
  return context_call([&] { return import_memory(as_pointer(address), &handle); });
}
TWINPTX_OLDER_NAME(cuIpcOpenMemHandle);

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return context_call([&] { return cudaIpcCloseMemHandle(pointer_to(address)); });
}

CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  auto* const same = reinterpret_cast<cudaIpcEventHandle_t*>(handle);
  return handle_call([&] { return cudaIpcGetEventHandle(same, event); });
}

CUresult cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  const auto same = std::bit_cast<cudaIpcEventHandle_t>(handle);
  return context_call([&] { return cudaIpcOpenEventHandle(event, same); });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
