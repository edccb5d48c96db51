#include "runtime/cudart/clusters.h"

#include <span>

#include "runtime/core/clusters.h"
#include "runtime/cudart/calls.h"
#include "runtime/cudart/occupancy.h"

namespace twinptx::runtime::cudart {
namespace {

struct ClusterFit {
  unsigned cluster_blocks = 0;  // 0 for a launch that has none
  int resident_blocks = 0;
  unsigned largest_cluster = 0;
};

cudaError_t with_fit(const void* function, const cudaLaunchConfig_t* config,
                     const std::function<cudaError_t(const ClusterFit&)>& answer) {
  return kernel_call(function, [&](Device& device, const Kernel& kernel) {
    if (config == nullptr) {
      return cudaErrorInvalidValue;
    }
    LaunchConfiguration launch{.grid = {config->gridDim.x, config->gridDim.y, config->gridDim.z}};
    for (const auto& [id, pad, value] : std::span(config->attrs, config->numAttrs)) {
      if (id == cudaLaunchAttributeClusterDimension) {
        launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      }
    }
    const auto [status, cluster] = cluster_of(kernel, launch, device.properties());
    if (status != Status::success) {
      return error_of(status);
    }
    const auto threads = config->blockDim.x * config->blockDim.y * config->blockDim.z;
    const auto blocks = blocks_per_multiprocessor(device, kernel, static_cast<int>(threads),
                                                  config->dynamicSmemBytes);
    if (!blocks) {
      return cudaErrorInvalidValue;
    }
    const auto size = cluster.value_or(emulator::Dim3{});
    return answer({size[0] * size[1] * size[2], *blocks * device.properties().multiprocessors,
                   largest_cluster(kernel)});
  });
}

}  // namespace

cudaError_t set_cluster_attribute(Device& device, const Kernel& kernel, cudaFuncAttribute which,
                                  int value) {
  auto cluster = kernel.cluster;
  const bool is_size = which >= cudaFuncAttributeRequiredClusterWidth &&
                       which <= cudaFuncAttributeRequiredClusterDepth;
  if (is_size && value >= 0 && !kernel.info.cluster) {
    cluster.required[which - cudaFuncAttributeRequiredClusterWidth] = static_cast<unsigned>(value);
  } else if (which == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    cluster.may_be_large = value != 0;
  } else if (which == cudaFuncAttributeClusterSchedulingPolicyPreference && value >= 0 &&
             value <= cudaClusterSchedulingPolicyLoadBalancing) {
    cluster.scheduling_policy = value;
  } else {
    return cudaErrorInvalidValue;
  }
  device.modules().set_cluster(kernel, cluster);
  return cudaSuccess;
}

extern "C" {

// One runs here even if it has more blocks than the multiprocessors hold.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return with_fit(function, config, [&](const ClusterFit& fit) {
    if (fit.cluster_blocks == 0 || fit.resident_blocks == 0) {
      return store(clusters, 0);
    }
    return store(clusters, std::max(fit.resident_blocks / static_cast<int>(fit.cluster_blocks), 1));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t* config) {
  return with_fit(function, config, [&](const ClusterFit& fit) {
    return store(blocks, fit.resident_blocks == 0 ? 0 : static_cast<int>(fit.largest_cluster));
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::cudart
