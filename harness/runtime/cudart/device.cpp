// The calls that choose, ask about and configure the one device. Its ordinal is 0.

#include <bit>
#include <cstdio>

#include "runtime/cudart/calls.h"
#include "runtime/cudart/properties.h"

namespace twinptx::runtime::cudart {
namespace {

// Runs a call that names a device, and works after a fault too.
template <class Body>
cudaError_t about_device(int ordinal, Body body) {
  return host_call([&] {
    if (is_forked()) {
      return cudaErrorInitializationError;
    }
    if (ordinal != 0) {
      return cudaErrorInvalidDevice;
    }
    return body();
  });
}

cudaError_t ignore_hint() {
  return device_call([](Device&) { return cudaSuccess; });
}

std::optional<Limit> limit_of(cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize:
      return Limit::stack_bytes;
    case cudaLimitPrintfFifoSize:
      return Limit::printf_buffer_bytes;
    case cudaLimitMallocHeapSize:
      return Limit::heap_bytes;
    case cudaLimitDevRuntimeSyncDepth:
      return Limit::sync_depth;
    case cudaLimitDevRuntimePendingLaunchCount:
      return Limit::pending_launches;
    case cudaLimitMaxL2FetchGranularity:
      return Limit::l2_fetch_bytes;
    case cudaLimitPersistingL2CacheSize:
      return Limit::persisting_l2_bytes;
    default:
      return std::nullopt;
  }
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return host_call([&] { return store(count, 1); });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return host_call([&] { return store(ordinal, 0); });
}

cudaError_t cudaChooseDevice(int* ordinal, const void* wanted_properties) {
  return host_call([&] {
    if (wanted_properties == nullptr) {
      return cudaErrorInvalidValue;
    }
    return store(ordinal, 0);
  });
}

cudaError_t cudaSetDevice(int ordinal) {
  return about_device(ordinal, [] {
    auto& contexts = process().contexts;
    Contexts::set_current(&contexts.primary());
    contexts.enter_runtime();
    return cudaSuccess;
  });
}

cudaError_t cudaInitDevice(int ordinal) {
  return about_device(ordinal, [] { return cudaSuccess; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int ordinal) {
  return about_device(ordinal, [&] {
    // The program's toolkit may know more attributes than the one that built this library.
    constexpr int beyond_any = 256;
    const int number = which;
    if (number <= 0 || number >= beyond_any) {
      return cudaErrorInvalidValue;
    }
    return store(value, device_attribute(which));
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return host_call([&] { return store(version, abi_major == 12 ? 12090 : 13000); });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaDeviceSynchronize() {
  return device_call([](Device& device) {
    const auto status = device.captures().check_device_wait();
    return error_of(status == Status::success ? device.synchronize() : status);
  });
}

cudaError_t cudaDeviceReset() {
  return host_call([] { return process().contexts.end(process().contexts.primary()); });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return device_call([&](Device& device) {
    const bool has_two_schedules = std::popcount(flags & cudaDeviceScheduleMask) > 1;
    if (flags > cudaDeviceMask || has_two_schedules) {
      return cudaErrorInvalidValue;
    }
    device.hints().scheduling_flags = flags;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return device_call([&](Device& device) {
    return store(flags, device.hints().scheduling_flags | cudaDeviceMapHost);
  });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit which) {
  return device_call([&](Device& device) {
    const auto limit = limit_of(which);
    if (!limit) {
      return cudaErrorInvalidValue;
    }
    return store(value, device.limits().get(*limit));
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit which, std::size_t value) {
  return unsafe_call([&](Device& device) {
    const auto limit = limit_of(which);
    if (!limit) {
      return cudaErrorInvalidValue;
    }
    return error_of(device.limits().set(*limit, value));
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return about_device(ordinal, [&] {
    if (peer != 0) {
      return cudaErrorInvalidDevice;
    }
    return store(can, 0);
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer) {
  return about_device(peer, [] { return cudaErrorPeerAccessUnsupported; });
}

// No device is its own peer.
cudaError_t cudaDeviceGetP2PAttribute() {
  return host_call([] { return cudaErrorInvalidDevice; });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int ordinal) {
  return about_device(ordinal, [&] {
    if (text == nullptr || room <= 0) {
      return cudaErrorInvalidValue;
    }
    return valid_if(std::snprintf(text, room, "0000:00:00.0") < room);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return device_call(
      [&](Device& device) { return store(config, device.hints().cache_preference); });
}

cudaError_t cudaDeviceSetCacheConfig(unsigned config) {
  return device_call([&](Device& device) {
    if (config > cudaFuncCachePreferEqual) {
      return cudaErrorInvalidValue;
    }
    device.hints().cache_preference = config;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSetSharedMemConfig() { return ignore_hint(); }
cudaError_t cudaCtxResetPersistingL2Cache() { return ignore_hint(); }
cudaError_t cudaProfilerStart() { return ignore_hint(); }
cudaError_t cudaProfilerStop() { return ignore_hint(); }

}  // extern "C"
}  // namespace twinptx::runtime::cudart
