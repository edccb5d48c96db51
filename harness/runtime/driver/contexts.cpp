// The calls that make, choose and configure contexts: see cudart/contexts.h.

#include <bit>

#include "runtime/driver/calls.h"
#include "support/error.h"

namespace twinptx::runtime::driver {
namespace {

CUcontext handle_of(Context* context) { return reinterpret_cast<CUcontext>(context); }

bool are_context_flags(unsigned flags) {
  return flags <= CU_CTX_FLAGS_MASK && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1;
}

// Runs a call that names a context. Null stands for the current one.
CUresult about_context(CUcontext handle, const std::function<cudaError_t(Context&)>& body) {
  return initialized_call([&] {
    auto* const context = handle == nullptr ? Contexts::current() : process().contexts.find(handle);
    if (context == nullptr) {
      return invalid_context;
    }
    return context->is_live ? body(*context) : cudaErrorContextIsDestroyed;
  });
}

CUresult create_context(CUcontext* handle, unsigned flags, CUdevice device, bool has_options) {
  return device_call(device, [&] {
    if (has_options) {
      throw Error("the emulator does not support cuCtxCreate for a part of the device");
    }
    if (handle == nullptr || !are_context_flags(flags)) {
      return cudaErrorInvalidValue;
    }
    Contexts::stack().push_back(&process().contexts.create(flags));
    return store(handle, handle_of(Contexts::current()));
  });
}

}  // namespace

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return device_call(device, [&] {
    if (context != nullptr) {
      process().contexts.retain_primary();
    }
    return store(context, handle_of(&process().contexts.primary()));
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return device_call(device, [] { return process().contexts.release_primary(); });
}
TWINPTX_OLDER_NAME(cuDevicePrimaryCtxRelease);

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return device_call(device, cudaDeviceReset);
}
TWINPTX_OLDER_NAME(cuDevicePrimaryCtxReset);

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return device_call(device, [&] {
    if (!are_context_flags(flags)) {
      return cudaErrorInvalidValue;
    }
    process().contexts.primary().flags = flags;
    return cudaSuccess;
  });
}
TWINPTX_OLDER_NAME(cuDevicePrimaryCtxSetFlags);

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return device_call(device, [&] {
    const auto& primary = process().contexts.primary();
    store(flags, primary.flags);
    store(is_active, primary.is_live);
    return valid_if(flags != nullptr && is_active != nullptr);
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  return create_context(context, flags, device, false);
}

CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* /*affinities*/, int count,
                        unsigned flags, CUdevice device) {
  return create_context(context, flags, device, count > 0);
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* options, unsigned flags,
                        CUdevice device) {
  const bool has_options =
      options != nullptr && (options->numExecAffinityParams > 0 || options->cigParams != nullptr);
  return create_context(context, flags, device, has_options);
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  if (handle == nullptr) {
    return initialized_call([] { return cudaErrorInvalidValue; });
  }
  return about_context(handle, [](Context& context) {
    if (&context == &process().contexts.primary()) {
      return invalid_context;
    }
    const auto error = process().contexts.end(context);
    if (error == cudaSuccess && Contexts::current() == &context) {
      Contexts::set_current(nullptr);
    }
    return error;
  });
}
TWINPTX_OLDER_NAME(cuCtxDestroy);

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return initialized_call([&] {
    auto* const context = process().contexts.find(handle);
    if (context == nullptr) {
      return handle == nullptr ? cudaErrorInvalidValue : invalid_context;
    }
    Contexts::stack().push_back(context);
    return cudaSuccess;
  });
}
TWINPTX_OLDER_NAME(cuCtxPushCurrent);

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  return initialized_call([&] {
    if (Contexts::current() == nullptr) {
      return invalid_context;
    }
    store(context, handle_of(Contexts::current()));  // optional
    Contexts::set_current(nullptr);
    return cudaSuccess;
  });
}
TWINPTX_OLDER_NAME(cuCtxPopCurrent);

CUresult cuCtxSetCurrent(CUcontext handle) {
  return initialized_call([&] {
    auto* const context = process().contexts.find(handle);
    if (context == nullptr && handle != nullptr) {
      return invalid_context;
    }
    Contexts::set_current(context);
    return cudaSuccess;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return initialized_call([&] { return store(context, handle_of(Contexts::current())); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return about_context(context, [&](Context&) { return store(device, 0); });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return about_context(nullptr, [&](Context& context) {
    const bool is_primary = &context == &process().contexts.primary();
    return store(flags, is_primary ? context.flags | CU_CTX_MAP_HOST : context.flags);
  });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* number) {
  return about_context(handle, [&](Context& context) { return store(number, context.number); });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  return about_context(context, [&](Context&) { return store(version, 3020); });
}

CUresult cuCtxSynchronize() { return context_call(cudaDeviceSynchronize); }

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return about_context(context, [](Context&) { return cudaDeviceSynchronize(); });
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit which) {
  return context_call([&] { return cudaDeviceGetLimit(value, static_cast<cudaLimit>(which)); });
}

CUresult cuCtxSetLimit(CUlimit which, std::size_t value) {
  return context_call([&] { return cudaDeviceSetLimit(static_cast<cudaLimit>(which), value); });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return context_call([&] { return store(config, cudart::the_device().hints().cache_preference); });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return context_call([&] { return cudaDeviceSetCacheConfig(static_cast<cudaFuncCache>(config)); });
}

CUresult cuCtxResetPersistingL2Cache() { return context_call(cudaCtxResetPersistingL2Cache); }

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return context_call([&] { return cudaDeviceGetStreamPriorityRange(least, greatest); });
}

CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned flags) {
  return context_call([&] { return cudaDeviceEnablePeerAccess(0, flags); });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
