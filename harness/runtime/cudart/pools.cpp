// The calls for stream-ordered memory and its pools.

#include "runtime/cudart/calls.h"
#include "support/error.h"

namespace twinptx::runtime::cudart {
namespace {

// `body` takes the Device and the Pool.
template <class Body>
cudaError_t about_pool(cudaMemPool_t handle, Body body) {
  return device_call([&](Device& device) {
    auto* const pool = device.pools().find(id_of(handle));
    if (pool == nullptr) {
      return cudaErrorInvalidValue;
    }
    return body(device, *pool);
  });
}

bool is_the_device(const cudaMemLocation& location) {
  return location.type == cudaMemLocationTypeDevice && location.id == 0;
}

// The attributes that are ints. Null for any other.
int* switch_of(Pool& pool, cudaMemPoolAttr which) {
  switch (which) {
    case cudaMemPoolReuseFollowEventDependencies:
      return &pool.follow_event_dependencies;
    case cudaMemPoolReuseAllowOpportunistic:
      return &pool.allow_opportunistic_reuse;
    case cudaMemPoolReuseAllowInternalDependencies:
      return &pool.allow_internal_dependencies;
    default:
      return nullptr;
  }
}

// The attributes of 64 bits. Null for any other.
std::uint64_t* size_of(Pool& pool, cudaMemPoolAttr which) {
  switch (which) {
    case cudaMemPoolAttrReleaseThreshold:
      return &pool.release_threshold_bytes;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
      return &pool.used_bytes;
    case cudaMemPoolAttrReservedMemHigh:
      return &pool.most_reserved_bytes;
    case cudaMemPoolAttrUsedMemHigh:
      return &pool.most_used_bytes;
    default:
      return nullptr;
  }
}

cudaError_t set_pool_attribute(Pool& pool, cudaMemPoolAttr which, const void* value) {
  if (auto* const setting = switch_of(pool, which)) {
    *setting = *static_cast<const int*>(value);
    return cudaSuccess;
  }
  auto* const size = size_of(pool, which);
  if (size == nullptr) {
    return cudaErrorInvalidValue;
  }
  const auto bytes = *static_cast<const std::uint64_t*>(value);
  if (which == cudaMemPoolAttrReleaseThreshold) {
    *size = bytes;
    return cudaSuccess;
  }
  // A high-water mark can only be reset, and the rest can only be read.
  const bool is_mark =
      which == cudaMemPoolAttrUsedMemHigh || which == cudaMemPoolAttrReservedMemHigh;
  if (!is_mark || bytes != 0) {
    return cudaErrorInvalidValue;
  }
  *size = pool.used_bytes;
  return cudaSuccess;
}

// These calls become nodes of a capture, and are unsafe beside one.
template <class Body>
cudaError_t ordered_memory_call(cudaStream_t handle, Body body) {
  return stream_call(handle, [&](Device& device, StreamId stream) {
    const auto status =
        device.captures().find(stream) ? Status::success : check_unsafe_call(device);
    return status == Status::success ? body(device, stream) : error_of(status);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t handle) {
  return ordered_memory_call(handle, [&](Device& device, StreamId stream) {
    if (pointer == nullptr || device.pools().find(id_of(pool)) == nullptr) {
      return cudaErrorInvalidValue;
    }
    return store_allocation(pointer, device.allocate(stream, id_of(pool), bytes));
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return device_call([&](Device& device) {
    auto* const pool = handle_of<cudaMemPool_t>(device.pools().current());
    return cudaMallocFromPoolAsync(pointer, bytes, pool, stream);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return ordered_memory_call(handle, [&](Device& device, StreamId stream) {
    return error_of(device.submit(stream, Free{address_of(pointer)}));
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return device_call([&](Device& device) {
    if (ordinal != 0) {
      return cudaErrorInvalidDevice;
    }
    return store(pool, handle_of<cudaMemPool_t>(device.pools().default_pool()));
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return device_call([&](Device& device) {
    if (ordinal != 0) {
      return cudaErrorInvalidDevice;
    }
    return store(pool, handle_of<cudaMemPool_t>(device.pools().current()));
  });
}

cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return about_pool(pool, [&](Device& device, Pool&) {
    if (ordinal != 0) {
      return cudaErrorInvalidDevice;
    }
    return error_of(device.pools().choose(id_of(pool)));
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return device_call([&](Device& device) {
    if (properties == nullptr) {
      return cudaErrorInvalidValue;
    }
    if (properties->location.type != cudaMemLocationTypeDevice) {
      throw Error("the emulator does not support cudaMemPoolCreate for memory off the device");
    }
    if (properties->allocType != cudaMemAllocationTypePinned || properties->location.id != 0) {
      return cudaErrorInvalidValue;
    }
    const auto id = device.pools().create();
    device.pools().find(id)->is_exportable = properties->handleTypes != cudaMemHandleTypeNone;
    return store(pool, handle_of<cudaMemPool_t>(id));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return device_call([&](Device& device) { return error_of(device.pools().destroy(id_of(pool))); });
}

// The one device can always reach its own pools.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list,
                                 std::size_t count) {
  const auto changes_nothing = [](const cudaMemAccessDesc& access) {
    return is_the_device(access.location) && access.flags == cudaMemAccessFlagsProtReadWrite;
  };
  return about_pool(pool, [&](Device&, Pool&) {
    if (list == nullptr) {
      return cudaErrorInvalidValue;
    }
    return std::all_of(list, list + count, changes_nothing) ? cudaSuccess : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool,
                                 const cudaMemLocation* location) {
  return about_pool(pool, [&](Device&, Pool&) {
    if (location == nullptr || !is_the_device(*location)) {
      return cudaErrorInvalidValue;
    }
    return store(flags, cudaMemAccessFlagsProtReadWrite);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool) {
  return about_pool(pool, [](Device&, Pool&) { return cudaSuccess; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr which, void* value) {
  return about_pool(handle, [&](Device&, Pool& pool) {
    if (value == nullptr) {
      return cudaErrorInvalidValue;
    }
    return set_pool_attribute(pool, which, value);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr which, void* value) {
  return about_pool(handle, [&](Device&, Pool& pool) {
    if (const auto* const setting = switch_of(pool, which)) {
      return store(static_cast<int*>(value), *setting);
    }
    if (const auto* const size = size_of(pool, which)) {
      return store(static_cast<std::uint64_t*>(value), *size);
    }
    return cudaErrorInvalidValue;
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
