#include "launches/gpu/gpu.h"

#include "model/launch_syntax.h"

// cuda.h turns some names into those of later versions, such as cuMemAlloc_v2.
#define TWINPTX_QUOTED(name) #name
#define TWINPTX_CALL(name, ...) \
  call<decltype(name)>(TWINPTX_QUOTED(name) __VA_OPT__(, ) __VA_ARGS__)
#define TWINPTX_TRY(name, ...) try_call<decltype(name)>(TWINPTX_QUOTED(name), __VA_ARGS__)

namespace twinptx::launches {

Gpu::Gpu() {
  driver_.TWINPTX_CALL(cuInit, 0U);
  driver_.TWINPTX_CALL(cuDeviceGet, &device_, 0);
  CUcontext context = nullptr;
  driver_.TWINPTX_CALL(cuDevicePrimaryCtxRetain, &context, device_);
  driver_.TWINPTX_CALL(cuCtxSetCurrent, context);
}

int Gpu::attribute(CUdevice_attribute which) const {
  int value = 0;
  driver_.TWINPTX_CALL(cuDeviceGetAttribute, &value, which, device_);
  return value;
}

std::uint64_t Gpu::resident_threads() const {
  return static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) *
         attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
}

DeviceMemory Gpu::allocate(std::size_t bytes) const {
  CUdeviceptr address = 0;
  driver_.TWINPTX_CALL(cuMemAlloc, &address, bytes);
  const auto free = [driver = driver_](const CUdeviceptr* held) {
    driver.TWINPTX_TRY(cuMemFree, *held);
    delete held;
  };
  DeviceMemory memory(new CUdeviceptr(address), free);
  driver_.TWINPTX_CALL(cuMemsetD8, address, static_cast<unsigned char>(0), bytes);
  return memory;
}

void Gpu::upload(CUdeviceptr to, std::span<const std::byte> from) const {
  driver_.TWINPTX_CALL(cuMemcpyHtoD, to, from.data(), from.size());
}

void Gpu::download(std::span<std::byte> to, CUdeviceptr from) const {
  driver_.TWINPTX_CALL(cuMemcpyDtoH, to.data(), from, to.size());
}

void Gpu::copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
  driver_.TWINPTX_CALL(cuMemcpyDtoD, to, from, bytes);
}

DeviceModule Gpu::load(const std::string& cubin, const std::string& ptx) const {
  CUmodule module = nullptr;
  if (driver_.TWINPTX_TRY(cuModuleLoadData, &module, cubin.data()) != CUDA_SUCCESS) {
    driver_.TWINPTX_CALL(cuModuleLoadData, &module, ptx.c_str());
  }
  return {module, [driver = driver_](CUmodule held) { driver.TWINPTX_TRY(cuModuleUnload, held); }};
}

CUfunction Gpu::function(const DeviceModule& module, const std::string& symbol) const {
  CUfunction function = nullptr;
  driver_.TWINPTX_CALL(cuModuleGetFunction, &function, module.get(), symbol.c_str());
  return function;
}

std::optional<DeviceVariable> Gpu::variable(const DeviceModule& module,
                                            const std::string& symbol) const {
  DeviceVariable variable;
  if (driver_.TWINPTX_TRY(cuModuleGetGlobal, &variable.address, &variable.bytes, module.get(),
                          symbol.c_str()) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return variable;
}

void Gpu::launch_in_clusters(DeviceLaunch& launch, void** values) const {
  auto& [function, grid, block, shared_bytes, parameters, is_cooperative, cluster] = launch;
  if (volume(cluster) > most_portable_cluster_blocks) {
    driver_.TWINPTX_CALL(cuFuncSetAttribute, function,
                         CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }
  std::array<CUlaunchAttribute, 2> attributes{};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[0].value.clusterDim = {cluster[0], cluster[1], cluster[2]};
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  attributes[1].value.cooperative = is_cooperative ? 1 : 0;
  const CUlaunchConfig config{grid[0],           grid[1],          grid[2],      block[0],
                              block[1],          block[2],         shared_bytes, nullptr,
                              attributes.data(), attributes.size()};
  driver_.TWINPTX_CALL(cuLaunchKernelEx, &config, function, values, nullptr);
}

void Gpu::launch(DeviceLaunch& launch) const {
  auto& [function, grid, block, shared_bytes, parameters, is_cooperative, cluster] = launch;
  if (shared_bytes > unasked_shared_bytes) {
    driver_.TWINPTX_CALL(cuFuncSetAttribute, function,
                         CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                         static_cast<int>(shared_bytes));
  }
  std::vector<void*> values;
  for (auto& parameter : parameters) {
    values.push_back(parameter.data());
  }
  if (cluster != single_block) {
    launch_in_clusters(launch, values.data());
  } else if (is_cooperative) {
    driver_.TWINPTX_CALL(cuLaunchCooperativeKernel, function, grid[0], grid[1], grid[2], block[0],
                         block[1], block[2], shared_bytes, nullptr, values.data());
  } else {
    driver_.TWINPTX_CALL(cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
                         block[2], shared_bytes, nullptr, values.data(), nullptr);
  }
}

void Gpu::wait() const {
  try {
    driver_.TWINPTX_CALL(cuStreamSynchronize, nullptr);
  } catch (const Error& error) {
    throw GpuLost(
        fmt::format("a launch that is sound on the emulator fails on the GPU: {}", error.what()));
  }
}

double Gpu::microseconds_of(DeviceLaunch& launch) {
  const auto flushed_bytes =
      2 * static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
  if (!flushed_) {
    flushed_ = allocate(flushed_bytes);
    for (auto& event : events_) {
      driver_.TWINPTX_CALL(cuEventCreate, &event, 0U);
    }
  }
  // This also keeps the GPU busy while the host queues the launch.
  driver_.TWINPTX_CALL(cuMemsetD8Async, *flushed_, static_cast<unsigned char>(0), flushed_bytes,
                       nullptr);
  driver_.TWINPTX_CALL(cuEventRecord, events_[0], nullptr);
  this->launch(launch);
  driver_.TWINPTX_CALL(cuEventRecord, events_[1], nullptr);
  wait();
  float milliseconds = 0;
  // CUDA 12.8 renamed it, and older drivers have only this name.
  driver_.call<decltype(cuEventElapsedTime)>("cuEventElapsedTime", &milliseconds, events_[0],
                                             events_[1]);
  return 1000.0 * milliseconds;
}

}  // namespace twinptx::launches

#undef TWINPTX_TRY
#undef TWINPTX_CALL
#undef TWINPTX_QUOTED
