// The calls that allocate and free memory, and those that ask about an address.

#include "runtime/cudart/calls.h"

namespace twinptx::runtime::cudart {
namespace {

// Member by member, as the struct is shorter in CUDA 12.
void describe_pointer(void* pointer, MemoryType type, cudaPointerAttributes& attributes) {
  attributes.device = 0;
  attributes.devicePointer = pointer;
  attributes.hostPointer = pointer;
  switch (type) {
    case MemoryType::pageable:
      attributes.type = cudaMemoryTypeUnregistered;
      attributes.device = cudaInvalidDeviceId;
      attributes.devicePointer = nullptr;
      break;
    case MemoryType::page_locked:
      attributes.type = cudaMemoryTypeHost;
      break;
    case MemoryType::managed:
      attributes.type = cudaMemoryTypeManaged;
      break;
    case MemoryType::device:
      attributes.type = cudaMemoryTypeDevice;
      attributes.hostPointer = nullptr;
      break;
  }
}

// No bytes stand for all of them.
bool is_whole_managed_allocation(const Memory& memory, Address start, std::size_t bytes) {
  const auto* const allocation = memory.find(start);
  return allocation != nullptr && allocation->kind == MemoryKind::managed &&
         allocation->address == start && (bytes == 0 || bytes == allocation->bytes);
}

}  // namespace

cudaError_t prefetch(const void* pointer, std::size_t bytes, int ordinal, cudaStream_t stream) {
  return uncapturable_call(stream, [&](Device& device, StreamId) {
    if (ordinal != 0 && ordinal != cudaCpuDeviceId) {
      return cudaErrorInvalidDevice;
    }
    return valid_if(device.memory().is_managed_range(address_of(pointer), bytes));
  });
}

cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaMemLocation where,
                     cudaStream_t stream) {
  const int ordinal = where.type == cudaMemLocationTypeDevice ? where.id : cudaCpuDeviceId;
  return prefetch(pointer, bytes, ordinal, stream);
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return unsafe_call([&](Device& device) {
    if (pointer == nullptr) {
      return cudaErrorInvalidValue;
    }
    return store_allocation(pointer, device.memory().allocate_device(bytes));
  });
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  constexpr std::size_t row_alignment = 512;
  const auto row_bytes = (width + row_alignment - 1) / row_alignment * row_alignment;
  std::size_t bytes = 0;
  if (row_bytes < width || __builtin_mul_overflow(row_bytes, height, &bytes)) {
    return set_last_error(cudaErrorMemoryAllocation);
  }
  if (pitch == nullptr) {
    return set_last_error(cudaErrorInvalidValue);
  }
  *pitch = row_bytes;
  return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* array, cudaExtent extent) {
  std::size_t rows = 0;
  if (array == nullptr || __builtin_mul_overflow(extent.height, extent.depth, &rows)) {
    return set_last_error(cudaErrorInvalidValue);
  }
  *array = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&array->ptr, &array->pitch, extent.width, rows);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return unsafe_call([&](Device& device) {
    if (pointer == nullptr || (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)) {
      return cudaErrorInvalidValue;
    }
    return store_allocation(pointer, device.memory().allocate_managed(bytes));
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned known =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  return unsafe_call([&](Device& device) {
    if (pointer == nullptr || (flags & ~known) != 0) {
      return cudaErrorInvalidValue;
    }
    return store_allocation(pointer, device.memory().allocate_pinned(bytes, flags));
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return unsafe_call([&](Device& device) {
    const bool is_from_pool = device.memory().is_from_pool(address_of(pointer));
    const auto status = device.free(address_of(pointer));
    // Only a free that does not wait can race.
    if (is_from_pool) {
      save_journal_if_changed();
    }
    return error_of(status);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return unsafe_call(
      [&](Device& device) { return error_of(device.free_pinned(address_of(pointer))); });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned known = cudaHostRegisterPortable | cudaHostRegisterMapped |
                             cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
  return unsafe_call([&](Device& device) {
    if ((flags & ~known) != 0) {
      return cudaErrorInvalidValue;
    }
    const auto status = device.memory().register_host(pointer, bytes, flags);
    if (status == Status::success) {
      process().contexts.own(address_of(pointer));
    }
    return error_of(status);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return unsafe_call(
      [&](Device& device) { return error_of(device.unregister_host(address_of(pointer))); });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* host, unsigned flags) {
  return device_call([&](Device& device) {
    if (flags != 0 || device.memory().type_of(address_of(host)) != MemoryType::page_locked) {
      return cudaErrorInvalidValue;
    }
    return store(on_device, host);
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return device_call([&](Device& device) {
    const auto given = device.memory().host_flags(address_of(host));
    if (!given) {
      return cudaErrorInvalidValue;
    }
    // With unified addressing, all page-locked memory is mapped.
    return store(flags, *given | cudaHostAllocMapped);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, void* pointer) {
  return device_call([&](Device& device) {
    if (attributes == nullptr) {
      return cudaErrorInvalidValue;
    }
    describe_pointer(pointer, device.memory().type_of(address_of(pointer)), *attributes);
    return cudaSuccess;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return device_call([&](Device& device) {
    // Both are optional.
    store(free, device.memory().free_bytes());
    store(total, device.memory().total_bytes());
    return cudaSuccess;
  });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes) {
  return device_call([&](Device& device) {
    return valid_if(device.memory().is_managed_range(address_of(pointer), bytes));
  });
}

cudaError_t cudaMemAdvise_v2(const void* pointer, std::size_t bytes) {
  return cudaMemAdvise(pointer, bytes);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, std::size_t bytes,
                                     unsigned flags) {
  return uncapturable_call(handle, [&](Device& device, StreamId stream) {
    if (flags == cudaMemAttachSingle && stream == legacy_stream) {
      return cudaErrorInvalidValue;
    }
    return valid_if(is_whole_managed_allocation(device.memory(), address_of(pointer), bytes));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
