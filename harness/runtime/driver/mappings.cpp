// The calls of virtual memory management: see core/mappings.h.

#include "runtime/driver/calls.h"
#include "runtime/driver/sharing.h"
#include "support/error.h"

namespace twinptx::runtime::driver {
namespace {

CUresult mapping_call(const std::function<cudaError_t(Mappings&)>& body) {
  return handle_call([&] { return body(cudart::the_device().mappings()); });
}

CUresult about_physical(CUmemGenericAllocationHandle handle,
                        const std::function<cudaError_t(PhysicalMemory&)>& body) {
  return mapping_call([&](Mappings& mappings) {
    auto* const memory = mappings.find(PhysicalId{handle});
    return memory == nullptr ? cudaErrorInvalidValue : body(*memory);
  });
}

// Work that was held up may still need the memory.
bool is_busy() { return !cudart::the_device().backlog().empty(); }

cudaError_t check_location(const CUmemLocation& location) {
  if (location.type == CU_MEM_LOCATION_TYPE_INVALID) {
    return cudaErrorInvalidValue;
  }
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
    throw Error("the emulator does not support virtual memory management off the device");
  }
  return location.id == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t check_kind(const CUmemAllocationProp* kind) {
  if (kind == nullptr || kind->type != CU_MEM_ALLOCATION_TYPE_PINNED) {
    return cudaErrorInvalidValue;
  }
  if (kind->requestedHandleTypes > CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) {
    return cudaErrorNotSupported;
  }
  return check_location(kind->location);
}

struct AccessRow {
  CUmemAccess_flags flags;
  Access access;
};

constexpr AccessRow access_table[] = {{CU_MEM_ACCESS_FLAGS_PROT_NONE, Access::none},
                                      {CU_MEM_ACCESS_FLAGS_PROT_READ, Access::read},
                                      {CU_MEM_ACCESS_FLAGS_PROT_READWRITE, Access::read_write}};

cudaError_t set_access(Mappings& mappings, Address start, std::size_t bytes,
                       const CUmemAccessDesc& wanted) {
  if (const auto error = check_location(wanted.location); error != cudaSuccess) {
    return error;
  }
  const auto* const row = std::ranges::find(access_table, wanted.flags, &AccessRow::flags);
  if (row == std::end(access_table)) {
    return cudaErrorInvalidValue;
  }
  if (mappings.accessible_bytes(start) > 0 && is_busy()) {
    return cudaErrorNotReady;
  }
  return error_of(mappings.set_access(start, bytes, row->access));
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* kind,
                                       CUmemAllocationGranularity_flags /*which*/) {
  return handle_call([&] {
    return kind == nullptr ? cudaErrorInvalidValue : store(bytes, Mappings::granularity_bytes);
  });
}

// The wanted address is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t alignment,
                             CUdeviceptr /*wanted*/, unsigned long long flags) {
  return mapping_call([&](Mappings& mappings) {
    return flags == 0 ? store(start, mappings.reserve(bytes, alignment)) : cudaErrorInvalidValue;
  });
}

CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes) {
  return mapping_call(
      [&](Mappings& mappings) { return error_of(mappings.free_addresses(start, bytes)); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* kind, unsigned long long flags) {
  return mapping_call([&](Mappings& mappings) {
    if (const auto error = check_kind(kind); error != cudaSuccess) {
      return error;
    }
    if (handle == nullptr || flags != 0 || bytes == 0 || bytes % Mappings::granularity_bytes != 0) {
      return cudaErrorInvalidValue;
    }
    if (bytes > cudart::the_device().memory().free_bytes()) {
      return cudaErrorMemoryAllocation;
    }
    const bool is_exportable = kind->requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE;
    return store(handle, mappings.add({.pages = SharedPages::create(bytes, is_exportable),
                                       .is_compressible = kind->allocFlags.compressionType != 0,
                                       .is_unwritten = !is_exportable}));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return mapping_call(
      [&](Mappings& mappings) { return error_of(mappings.release(PhysicalId{handle})); });
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return mapping_call([&](Mappings& mappings) {
    if (flags != 0) {
      return cudaErrorInvalidValue;
    }
    if (offset != 0) {
      return cudaErrorNotSupported;
    }
    return error_of(mappings.map(start, bytes, PhysicalId{handle}));
  });
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes) {
  return mapping_call([&](Mappings& mappings) {
    return is_busy() ? cudaErrorNotReady : error_of(mappings.unmap(start, bytes));
  });
}

CUresult cuMemSetAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* list,
                        std::size_t count) {
  return mapping_call([&](Mappings& mappings) {
    auto error = valid_if(list != nullptr && count > 0);
    for (std::size_t i = 0; i < count && error == cudaSuccess; ++i) {
      error = set_access(mappings, start, bytes, list[i]);
    }
    return error;
  });
}

CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                        CUdeviceptr address) {
  return mapping_call([&](Mappings& mappings) {
    const auto* const mapping = mappings.find(Address{address});
    if (mapping == nullptr || location == nullptr || check_location(*location) != cudaSuccess) {
      return cudaErrorInvalidValue;
    }
    return store(flags,
                 std::ranges::find(access_table, mapping->access, &AccessRow::access)->flags);
  });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  return mapping_call([&](Mappings& mappings) {
    const auto* const mapping = mappings.find(address_of(pointer));
    if (mapping == nullptr || handle == nullptr) {
      return cudaErrorInvalidValue;
    }
    ++mappings.find(mapping->memory)->references;
    return store(handle, mapping->memory);
  });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* kind,
                                                CUmemGenericAllocationHandle handle) {
  return about_physical(handle, [&](PhysicalMemory& memory) {
    CUmemAllocationProp own{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    if (memory.pages->descriptor() >= 0) {
      own.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    }
    own.allocFlags.compressionType = memory.is_compressible ? CU_MEM_ALLOCATION_COMP_GENERIC : 0;
    return store(kind, own);
  });
}

CUresult cuMemExportToShareableHandle(void* descriptor, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
  return about_physical(handle, [&](PhysicalMemory& memory) {
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || flags != 0) {
      return cudaErrorInvalidValue;
    }
    return export_descriptor(descriptor, *memory.pages);
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* descriptor,
                                        CUmemAllocationHandleType type) {
  return mapping_call([&](Mappings& mappings) {
    const auto pages = import_descriptor(descriptor);
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || !pages || handle == nullptr) {
      return cudaErrorInvalidValue;
    }
    return store(handle, mappings.add({.pages = pages, .is_unwritten = false}));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
