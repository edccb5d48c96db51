// The calls that ask what an address belongs to.

#include <cstring>

#include "runtime/driver/calls.h"
#include "support/error.h"

namespace twinptx::runtime::driver {
namespace {

// How many bytes the program has given for its value.
std::size_t size_of_attribute(CUpointer_attribute which) {
  switch (which) {
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    case CU_POINTER_ATTRIBUTE_MAPPED:
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return sizeof(int);
    case CU_POINTER_ATTRIBUTE_CONTEXT:
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return sizeof(std::uint64_t);
    default:
      throw Error("the emulator does not support attribute {} of cuPointerGetAttribute",
                  static_cast<int>(which));
  }
}

// None if the address has no such attribute.
std::optional<std::uint64_t> pointer_attribute(CUpointer_attribute which, Address address) {
  auto& device = cudart::the_device();
  const auto* const allocation = device.memory().find(address);
  const auto type = device.memory().type_of(address);
  if (allocation == nullptr ||
      (which == CU_POINTER_ATTRIBUTE_HOST_POINTER && type == MemoryType::device)) {
    return std::nullopt;
  }
  const auto pool = device.memory().pool_of(allocation->address);
  const bool has_context = !pool && device.mappings().find(address) == nullptr;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return has_context ? address_of(&process().contexts.owner_of(allocation->address)) : 0;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return type == MemoryType::page_locked ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return address;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return type == MemoryType::managed;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return allocation->number != 0 ? allocation->number : allocation->address;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return allocation->address;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return allocation->bytes;
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return 1;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return static_cast<std::uint64_t>(pool.value_or(PoolId{}));
    default:  // the device's ordinal
      return 0;
  }
}

// What cuPointerGetAttributes gives where there is no value.
std::uint64_t absent_attribute(CUpointer_attribute which, Address address) {
  if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
    return static_cast<std::uint64_t>(cudaInvalidDeviceId);
  }
  const bool is_pageable = cudart::the_device().memory().find(address) == nullptr;
  return which == CU_POINTER_ATTRIBUTE_HOST_POINTER && is_pageable ? address : 0;
}

}  // namespace

extern "C" {

CUresult cuPointerGetAttribute(void* to, CUpointer_attribute which, CUdeviceptr address) {
  return handle_call([&] {
    const auto bytes = size_of_attribute(which);
    const auto value = pointer_attribute(which, address);
    if (to == nullptr || !value) {
      process().is_error_explained = true;  // this is how a caller tells the host's own memory
      return cudaErrorInvalidValue;
    }
    std::memcpy(to, &*value, bytes);
    return cudaSuccess;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* list, void** values,
                                CUdeviceptr address) {
  return handle_call([&] {
    if (list == nullptr || values == nullptr) {
      return cudaErrorInvalidValue;
    }
    for (unsigned i = 0; i < count; ++i) {
      const auto value =
          pointer_attribute(list[i], address).value_or(absent_attribute(list[i], address));
      std::memcpy(values[i], &value, size_of_attribute(list[i]));
    }
    return cudaSuccess;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  return context_call([&] {
    const auto* const allocation = cudart::the_device().memory().find(address);
    if (allocation == nullptr) {
      return cudaErrorSymbolNotFound;
    }
    // Both are optional.
    store(start, allocation->address);
    store(bytes, allocation->bytes);
    return cudaSuccess;
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
