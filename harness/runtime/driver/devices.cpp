// The calls that ask about the one device. Its handle is its ordinal, 0.

#include <cstdio>

#include "runtime/cudart/properties.h"
#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {
namespace {

// The features that only the driver API offers. Compression only bears on speed.
bool is_driver_feature(CUdevice_attribute which) {
  return which == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
         which == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED ||
         which == CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED;
}

}  // namespace

extern "C" {

CUresult cuDeviceGetCount(int* count) {
  return initialized_call([&] { return store(count, 1); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return device_call(ordinal, [&] { return store(device, 0); });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return device_call(device, [&] {
    if (name == nullptr || room <= 0) {
      return cudaErrorInvalidValue;
    }
    std::snprintf(name, room, "%s", cudart::device_name);
    return cudaSuccess;
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return device_call(device, [&] { return store(uuid, CUuuid{}); });
}
TWINPTX_OLDER_NAME(cuDeviceGetUuid);

CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice device) {
  return device_call(device,
                     [&] { return store(bytes, cudart::the_device().memory().total_bytes()); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return device_call(device, [&] {
    if (is_driver_feature(which)) {
      return store(value, 1);
    }
    return cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(which), device);
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return device_call(device, [&] {
    const int capability = cudart::the_device().properties().capability;
    if (major == nullptr) {
      return cudaErrorInvalidValue;
    }
    *major = capability / 10;
    return store(minor, capability % 10);
  });
}

CUresult cuDeviceGetPCIBusId(char* text, int room, CUdevice device) {
  return initialized_call([&] { return cudaDeviceGetPCIBusId(text, room, device); });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return initialized_call([&] { return cudaDeviceCanAccessPeer(can, device, peer); });
}

CUresult cuProfilerStart() {
  return context_call([] { return cudaSuccess; });
}

CUresult cuProfilerStop() { return cuProfilerStart(); }

}  // extern "C"
}  // namespace twinptx::runtime::driver
