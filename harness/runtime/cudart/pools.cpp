// Stream-ordered memory and its pools.

#include "runtime/cudart/memory.h"

namespace twinptx::cudart {
namespace {

cudaMemPool_t default_pool() {
  static auto* const pool = static_cast<cudaMemPool_t>(pointer_to(new_handle()));
  context().pools.try_emplace(pool);
  return pool;
}

cudaMemPool_t current_pool() {
  return context().pools.contains(context().chosen_pool) ? context().chosen_pool : default_pool();
}

// `body` takes the pool's attributes.
template <class Body>
cudaError_t about_pool(cudaMemPool_t pool, Body body) {
  return device_call([&](Context& context) {
    return context.pools.contains(pool) ? body(context.pools[pool]) : cudaErrorInvalidValue;
  });
}

// A pool holds nothing back, so what it has reserved is what is in use.
void account(cudaMemPool_t pool, std::uint64_t added, std::uint64_t removed) {
  if (const auto found = context().pools.find(pool); found != context().pools.end()) {
    auto& values = found->second;
    const auto used = values[cudaMemPoolAttrUsedMemCurrent] += added - removed;
    values[cudaMemPoolAttrReservedMemCurrent] = used;
    for (const auto high : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemHigh}) {
      values[high] = std::max(values[high], used);
    }
  }
}

// The switches of a pool are ints, and its sizes have 64 bits.
bool is_switch(cudaMemPoolAttr which) { return which < cudaMemPoolAttrReleaseThreshold; }

bool is_attribute(cudaMemPoolAttr which) {
  return which >= cudaMemPoolReuseFollowEventDependencies && which <= cudaMemPoolAttrUsedMemHigh;
}

cudaError_t set_size(std::map<cudaMemPoolAttr, std::uint64_t>& values, cudaMemPoolAttr which,
                     std::uint64_t bytes) {
  if (which == cudaMemPoolAttrReleaseThreshold) {
    return answer(&values[which], bytes);
  }
  // A high-water mark can only be reset.
  const bool is_mark =
      which == cudaMemPoolAttrUsedMemHigh || which == cudaMemPoolAttrReservedMemHigh;
  return is_mark && bytes == 0 ? answer(&values[which], values[cudaMemPoolAttrUsedMemCurrent])
                               : cudaErrorInvalidValue;
}

}  // namespace

cudaError_t release_in_stream(Context& context, const void* pointer, emulator::Stream stream) {
  if (const auto entry = context.pool_of.extract(address_of(pointer))) {
    account(entry.mapped(), 0, context.device.find_allocation(entry.key())->bytes);
  }
  context.device.release_async(address_of(pointer), stream);
  save_news();
  return cudaSuccess;
}

extern "C" {

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return stream_call(stream, [&](Context& context, emulator::Stream) {
    const auto status = context.pools.contains(pool)
                            ? allocate(context, pointer, bytes, MemoryKind::device)
                            : cudaErrorInvalidValue;
    if (status == cudaSuccess && bytes > 0) {
      context.pool_of[address_of(*pointer)] = pool;
      account(pool, bytes, 0);
    }
    return status;
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return device_call(
      [&](Context&) { return cudaMallocFromPoolAsync(pointer, bytes, current_pool(), stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return stream_call(handle, [&](Context& context, emulator::Stream stream) {
    if (was_allocated(pointer, {MemoryKind::managed})) {
      return cudaErrorNotSupported;
    }
    if (pointer == nullptr || !was_allocated(pointer, {MemoryKind::device})) {
      return valid_if(pointer == nullptr);
    }
    return release_in_stream(context, pointer, stream);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return device_call([&](Context&) {
    return device == 0 ? answer(pool, default_pool()) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return device_call([&](Context&) {
    return device == 0 ? answer(pool, current_pool()) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return about_pool(pool, [&](auto&) {
    return device == 0 ? answer(&context().chosen_pool, pool) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return device_call([&](Context& context) {
    if (properties != nullptr && properties->location.type != cudaMemLocationTypeDevice) {
      throw Error("the emulator does not support cudaMemPoolCreate for memory off the device");
    }
    if (properties == nullptr || properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.id != 0) {
      return cudaErrorInvalidValue;
    }
    auto* const handle = static_cast<cudaMemPool_t>(pointer_to(new_handle()));
    return answer(pool, context.pools.try_emplace(handle).first->first);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return device_call([&](Context& context) {
    return valid_if(pool != default_pool() && context.pools.erase(pool) > 0);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool) {
  return about_pool(pool, [](auto&) { return cudaSuccess; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return about_pool(pool, [&](auto& values) {
    if (value == nullptr || !is_attribute(which)) {
      return cudaErrorInvalidValue;
    }
    return is_switch(which) ? answer(&values[which], *static_cast<int*>(value))
                            : set_size(values, which, *static_cast<std::uint64_t*>(value));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return about_pool(pool, [&](auto& values) {
    if (!is_attribute(which)) {
      return cudaErrorInvalidValue;
    }
    return is_switch(which)
               ? answer(static_cast<int*>(value), values.try_emplace(which, 1).first->second)
               : answer(static_cast<std::uint64_t*>(value), values[which]);
  });
}

}  // extern "C"
}  // namespace twinptx::cudart
