// The calls that choose, ask about and configure the one device.

#include <bit>
#include <cstdio>

#include "runtime/cudart/properties.h"
#include "runtime/cudart/runtime.h"

namespace twinptx::cudart {
namespace {

template <class Body>
cudaError_t about_device(int device, Body body) {
  return host_call([&] {
    if (is_forked()) {
      return cudaErrorInitializationError;
    }
    return device == 0 ? body() : cudaErrorInvalidDevice;
  });
}

cudaError_t ignore_hint() {
  return device_call([](Context&) { return cudaSuccess; });
}

// `body` takes the Context and the limit's value.
template <class Body>
cudaError_t about_limit(cudaLimit limit, Body body) {
  return device_call([&](Context& context) {
    if (limit == cudaLimitDevRuntimeSyncDepth && orders().capability >= 90) {
      return cudaErrorUnsupportedLimit;
    }
    return context.limits.contains(limit) ? body(context, context.limits[limit])
                                          : cudaErrorInvalidValue;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return host_call([&] { return answer(count, 1); });
}

cudaError_t cudaGetDevice(int* device) {
  return host_call([&] { return answer(device, 0); });
}

cudaError_t cudaChooseDevice(int* device, const void* wish) {
  return cudaGetDevice(wish == nullptr ? nullptr : device);
}

cudaError_t cudaSetDevice(int device) {
  return about_device(device, [] { return cudaSuccess; });
}

cudaError_t cudaInitDevice(int device) { return cudaSetDevice(device); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return about_device(device, [&] {
    // The program's toolkit may know more attributes than the one that built this library.
    constexpr int beyond_any = 256;
    const int number = which;
    return number > 0 && number < beyond_any ? answer(value, attribute(which))
                                             : cudaErrorInvalidValue;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return host_call([&] { return answer(version, abi_major == 12 ? 12090 : 13000); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaDeviceSynchronize() {
  return device_call([](Context& context) {
    context.device.synchronize();
    return after_waiting();
  });
}

cudaError_t cudaDeviceReset() {
  return host_call([] {
    reset_context();
    return cudaSuccess;
  });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return device_call([&](Context& context) {
    const bool has_two_schedules = std::popcount(flags & cudaDeviceScheduleMask) > 1;
    return flags > cudaDeviceMask || has_two_schedules ? cudaErrorInvalidValue
                                                       : answer(&context.flags, flags);
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return device_call(
      [&](Context& context) { return answer(flags, context.flags | cudaDeviceMapHost); });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return about_limit(limit, [&](Context&, std::size_t now) { return answer(value, now); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return about_limit(limit, [&](Context& context, std::size_t& now) {
    if (limit == cudaLimitMallocHeapSize) {
      context.device.settings().heap_bytes = value;
    }
    return answer(&now, value);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return about_device(device | peer, [&] { return answer(can, 0); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer) {
  return about_device(peer, [] { return cudaErrorPeerAccessUnsupported; });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int device) {
  return about_device(device, [&] {
    return valid_if(text != nullptr && room > 0 &&
                    std::snprintf(text, room, "0000:00:00.0") < room);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return device_call([&](Context& context) { return answer(config, context.cache_config); });
}

cudaError_t cudaDeviceSetCacheConfig(unsigned config) {
  return device_call([&](Context& context) {
    return config <= cudaFuncCachePreferEqual ? answer(&context.cache_config, config)
                                              : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceSetSharedMemConfig() { return ignore_hint(); }
cudaError_t cudaCtxResetPersistingL2Cache() { return ignore_hint(); }
cudaError_t cudaProfilerStart() { return ignore_hint(); }
cudaError_t cudaProfilerStop() { return ignore_hint(); }

}  // extern "C"
}  // namespace twinptx::cudart
