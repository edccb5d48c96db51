#include "runtime/cudart/memory.h"

#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {
namespace {

bool is_kind(const emulator::Allocation* allocation, std::initializer_list<MemoryKind> kinds) {
  return allocation != nullptr && is_in(allocation->kind, kinds);
}

bool lies_in(const void* pointer, std::initializer_list<MemoryKind> kinds) {
  return is_kind(context().device.find_allocation(address_of(pointer)), kinds);
}

bool is_managed_range(const void* pointer, std::size_t bytes) {
  const auto* const home = context().device.find_allocation(address_of(pointer));
  return is_kind(home, {MemoryKind::managed}) && bytes > 0 &&
         bytes <= home->address + home->bytes - address_of(pointer);
}

// Freeing waits for the device, except for memory from a pool.
cudaError_t release(const void* pointer, std::initializer_list<MemoryKind> kinds) {
  return device_call([&](Context& context) {
    if (pointer == nullptr || !was_allocated(pointer, kinds)) {
      return valid_if(pointer == nullptr);
    }
    if (context.pool_of.contains(address_of(pointer))) {
      // A stream that follows nothing but the host's waits.
      static const auto unordered = new_handle();
      return release_in_stream(context, pointer, unordered);
    }
    context.device.synchronize();
    context.device.release(address_of(pointer));
    context.host_flags.erase(address_of(pointer));
    return after_waiting();
  });
}

cudaPointerAttributes describe_pointer(void* pointer) {
  if (lies_in(pointer, {MemoryKind::managed})) {
    return {cudaMemoryTypeManaged, 0, pointer, pointer};
  }
  if (lies_in(pointer, {MemoryKind::pinned, MemoryKind::registered})) {
    return {cudaMemoryTypeHost, 0, pointer, pointer};
  }
  if (context().device.find_allocation(address_of(pointer)) != nullptr) {
    return {cudaMemoryTypeDevice, 0, pointer, nullptr};
  }
  return {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, pointer};
}

}  // namespace

cudaError_t allocate(Context& context, void** pointer, std::size_t bytes, MemoryKind kind) {
  if (pointer == nullptr || bytes == 0) {
    return answer(pointer, nullptr);
  }
  const auto* const allocation = context.device.allocate(bytes, kind);
  *pointer = allocation ? pointer_to(allocation->address) : nullptr;
  return allocation ? cudaSuccess : cudaErrorMemoryAllocation;
}

bool was_allocated(const void* pointer, std::initializer_list<MemoryKind> kinds) {
  const auto* const allocation = context().device.find_allocation(address_of(pointer));
  return is_kind(allocation, kinds) && allocation->address == address_of(pointer) &&
         allocation->name.empty();
}

cudaError_t prefetch(const void* pointer, std::size_t bytes, int device, cudaStream_t stream) {
  return stream_call(stream, [&](Context&, emulator::Stream) {
    return device == 0 || device == cudaCpuDeviceId ? valid_if(is_managed_range(pointer, bytes))
                                                    : cudaErrorInvalidDevice;
  });
}

cudaError_t prefetch(const void* pointer, std::size_t bytes, cudaMemLocation where,
                     cudaStream_t stream) {
  const int device = where.type == cudaMemLocationTypeDevice ? where.id : cudaCpuDeviceId;
  return prefetch(pointer, bytes, device, stream);
}

extern "C" {

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return device_call(
      [&](Context& context) { return allocate(context, pointer, bytes, MemoryKind::device); });
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  constexpr std::size_t row_alignment = 512;
  const auto row = (width + row_alignment - 1) / row_alignment * row_alignment;
  std::size_t bytes = 0;
  if (row < width || __builtin_mul_overflow(row, height, &bytes)) {
    return remember(cudaErrorMemoryAllocation);
  }
  return pitch ? (*pitch = row, cudaMalloc(pointer, bytes)) : remember(cudaErrorInvalidValue);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  std::size_t rows = 0;
  if (box == nullptr || __builtin_mul_overflow(extent.height, extent.depth, &rows)) {
    return remember(cudaErrorInvalidValue);
  }
  *box = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&box->ptr, &box->pitch, extent.width, rows);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return device_call([&](Context& context) {
    return flags == cudaMemAttachGlobal || flags == cudaMemAttachHost
               ? allocate(context, pointer, bytes, MemoryKind::managed)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned known =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  return device_call([&](Context& context) {
    const auto status = flags & ~known ? cudaErrorInvalidValue
                                       : allocate(context, pointer, bytes, MemoryKind::pinned);
    if (status == cudaSuccess) {
      context.host_flags[address_of(*pointer)] = flags;
    }
    return status;
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return release(pointer, {MemoryKind::device, MemoryKind::managed});
}

cudaError_t cudaFreeHost(void* pointer) { return release(pointer, {MemoryKind::pinned}); }

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned known = cudaHostRegisterPortable | cudaHostRegisterMapped |
                             cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
  return device_call([&](Context& context) {
    const auto* const home = context.device.find_allocation(address_of(pointer));
    if (pointer == nullptr || bytes == 0 || (flags & ~known) != 0 ||
        (home && home->kind != MemoryKind::registered)) {
      return cudaErrorInvalidValue;
    }
    return context.device.register_host(pointer, bytes)
               ? answer(&context.host_flags[address_of(pointer)], flags)
               : cudaErrorHostMemoryAlreadyRegistered;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return device_call([&](Context& context) {
    return context.device.find_allocation(address_of(pointer))
               ? release(pointer, {MemoryKind::registered})
               : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return device_call([&](Context&) {
    return flags == 0 && lies_in(host, {MemoryKind::pinned, MemoryKind::registered})
               ? answer(device, host)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return device_call([&](Context& context) {
    const auto* const home = context.device.find_allocation(address_of(host));
    return is_kind(home, {MemoryKind::pinned, MemoryKind::registered})
               ? answer(flags, context.host_flags[home->address] | cudaHostAllocMapped)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, void* pointer) {
  return device_call([&](Context&) {
    if (attributes != nullptr) {
      // Member by member, as the struct is shorter in CUDA 12.
      const auto is = describe_pointer(pointer);
      std::tie(attributes->type, attributes->device, attributes->devicePointer,
               attributes->hostPointer) =
          std::tie(is.type, is.device, is.devicePointer, is.hostPointer);
    }
    return valid_if(attributes != nullptr);
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return device_call([&](Context& context) {
    const auto limit = context.device.settings().memory_limit_bytes;
    answer(free, limit - std::min(limit, context.device.allocated_bytes()));
    answer(total, limit);
    return cudaSuccess;
  });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes) {
  return device_call([&](Context&) { return valid_if(is_managed_range(pointer, bytes)); });
}

cudaError_t cudaMemAdvise_v2(const void* pointer, std::size_t bytes) {
  return cudaMemAdvise(pointer, bytes);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t handle, void* pointer, std::size_t bytes,
                                     unsigned flags) {
  return stream_call(handle, [&](Context& context, emulator::Stream stream) {
    const auto* const home = context.device.find_allocation(address_of(pointer));
    const bool is_whole = is_kind(home, {MemoryKind::managed}) &&
                          home->address == address_of(pointer) &&
                          (bytes == 0 || bytes == home->bytes);
    return valid_if(is_whole && (flags != cudaMemAttachSingle || stream != legacy_stream));
  });
}

}  // extern "C"
}  // namespace twinptx::cudart
