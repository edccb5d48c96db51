// The calls that ask about a kernel, configure it and launch it.

#include <limits>

#include "runtime/common/launch_buffer.h"
#include "runtime/cudart/occupancy.h"
#include "runtime/driver/calls.h"

namespace twinptx::runtime::driver {
namespace {

std::optional<int> attribute_in(const cudaFuncAttributes& has, CUfunction_attribute which) {
  // In the order of CUfunction_attribute.
  const std::array values{has.maxThreadsPerBlock,
                          static_cast<int>(has.sharedSizeBytes),
                          static_cast<int>(has.constSizeBytes),
                          static_cast<int>(has.localSizeBytes),
                          has.numRegs,
                          has.ptxVersion,
                          has.binaryVersion,
                          has.cacheModeCA,
                          has.maxDynamicSharedSizeBytes,
                          has.preferredShmemCarveout,
                          has.clusterDimMustBeSet,
                          has.requiredClusterWidth,
                          has.requiredClusterHeight,
                          has.requiredClusterDepth,
                          has.nonPortableClusterSizeAllowed,
                          has.clusterSchedulingPolicyPreference};
  if (static_cast<std::size_t>(which) >= values.size()) {
    return std::nullopt;
  }
  return values[which];
}

CUfunction function_of(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

// A buffer that is too short is filled up with zeros.
cudaError_t launch_from_buffer(const cudaLaunchConfig_t& config, CUfunction function,
                               std::string buffer) {
  return cudart::kernel_call(function, [&](Device&, const Kernel& kernel) {
    if (buffer.size() > kernel.info.parameter_bytes) {
      return cudaErrorLaunchOutOfResources;
    }
    buffer.resize(kernel.info.parameter_bytes);
    std::vector<void*> arguments;
    arguments.reserve(kernel.info.parameters.size());
    for (const auto& parameter : kernel.info.parameters) {
      arguments.push_back(buffer.data() + parameter.offset);
    }
    return cudaLaunchKernelExC(&config, function, arguments.data());
  });
}

CUresult ask_about_clusters(cudaError_t (*call)(int*, const void*, const cudaLaunchConfig_t*),
                            int* answer, CUfunction function, const CUlaunchConfig* config) {
  return handle_call([&] {
    if (config == nullptr) {
      return cudaErrorInvalidValue;
    }
    const auto same = runtime_config(*config);
    return call(answer, function, &same);
  });
}

}  // namespace

extern "C" {

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return handle_call([&] {
    cudaFuncAttributes attributes{};
    if (const auto error = cudaFuncGetAttributes(&attributes, function); error != cudaSuccess) {
      return error;
    }
    const auto found = attribute_in(attributes, which);
    return found ? store(value, *found) : cudaErrorInvalidValue;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return handle_call(
      [&] { return cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(which), value); });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return handle_call(
      [&] { return cudaFuncSetCacheConfig(function, static_cast<cudaFuncCache>(config)); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return handle_call([&] { return cudaFuncGetName(name, function); });
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* bytes) {
  return handle_call([&] { return cudaFuncGetParamInfo(function, index, offset, bytes); });
}

CUresult cuFuncLoad(CUfunction function) {
  const char* name = nullptr;
  return cuFuncGetName(&name, function);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return handle_call([&] {
    return cudart::kernel_call(function, [&](Device&, const Kernel&) {
      return store(state, CU_FUNCTION_LOADING_STATE_LOADED);
    });
  });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return context_call([&] {
    return cudart::kernel_call(
        kernel, [&](Device&, const Kernel&) { return store(function, function_of(kernel)); });
  });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute which, CUkernel kernel,
                              CUdevice device) {
  return device_call(
      device, [&] { return as_error(cuFuncGetAttribute(value, which, function_of(kernel))); });
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel,
                              CUdevice device) {
  return device_call(
      device, [&] { return as_error(cuFuncSetAttribute(function_of(kernel), which, value)); });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device) {
  return device_call(device,
                     [&] { return as_error(cuFuncSetCacheConfig(function_of(kernel), config)); });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, function_of(kernel));
}

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* offset,
                              std::size_t* bytes) {
  return cuFuncGetParamInfo(function_of(kernel), index, offset, bytes);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, std::size_t shared_bytes,
                                                              unsigned flags) {
  return handle_call([&] {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                  shared_bytes, flags);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t shared_bytes) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                              shared_bytes, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, CUfunction function,
                                                 int num_blocks, int block_size) {
  return handle_call([&] {
    return cudaOccupancyAvailableDynamicSMemPerBlock(bytes, function, num_blocks, block_size);
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_of,
                                                   std::size_t shared_bytes, int limit,
                                                   unsigned flags) {
  const auto shared_bytes_for = [&](int size) {
    return shared_bytes_of == nullptr ? shared_bytes : shared_bytes_of(size);
  };
  const auto choose = [&](Device& device, const Kernel& kernel) {
    if (blocks == nullptr || limit < 0 || flags > CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) {
      return cudaErrorInvalidValue;
    }
    const int most = limit == 0 ? std::numeric_limits<int>::max() : limit;
    const auto best = cudart::best_block_size(device, kernel, most, shared_bytes_for);
    *blocks = best.blocks;
    return store(threads, best.threads);
  };
  return handle_call([&] { return cudart::kernel_call(function, choose); });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_of,
                                          std::size_t shared_bytes, int limit) {
  return cuOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, function, shared_bytes_of,
                                                   shared_bytes, limit, 0);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function,
                                      const CUlaunchConfig* config) {
  return ask_about_clusters(cudaOccupancyMaxActiveClusters, clusters, function, config);
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function,
                                            const CUlaunchConfig* config) {
  return ask_about_clusters(cudaOccupancyMaxPotentialClusterSize, blocks, function, config);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (config == nullptr) {
    return initialized_call([] { return cudaErrorInvalidValue; });
  }
  return stream_call(config->hStream, [&] {
    const auto buffer = launch_buffer(extra);
    if (!buffer || (!buffer->empty() && arguments != nullptr)) {
      return cudaErrorInvalidValue;
    }
    const auto same = runtime_config(*config);
    if (buffer->empty()) {
      return cudaLaunchKernelExC(&same, function, arguments);
    }
    return launch_from_buffer(same, function, std::string(*buffer));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,  grid_z,       block_x,
                              block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** arguments) {
  return stream_call(stream, [&] {
    return cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z},
                                       {block_x, block_y, block_z}, arguments, shared_bytes,
                                       stream);
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
