#include "runtime/core/clusters.h"

#include <algorithm>

namespace twinptx::runtime {

unsigned largest_cluster(const Kernel& kernel) { return kernel.cluster.may_be_large ? 16 : 8; }

// A size of all zeros is as good as none.
Result<std::optional<emulator::Dim3>> cluster_of(const Kernel& kernel,
                                                 const LaunchConfiguration& launch,
                                                 const Properties& device) {
  constexpr emulator::Dim3 none{};
  const auto required = kernel.info.cluster.value_or(kernel.cluster.required);
  const auto size = launch.cluster != none ? launch.cluster : required;
  if (size == none) {
    return {kernel.info.needs_cluster ? Status::invalid_cluster : Status::success};
  }
  const auto divides = [](std::uint32_t part, std::uint32_t whole) {
    return part != 0 && whole % part == 0;
  };
  const auto of_device = device.has_clusters() ? largest_cluster(kernel) : 1;
  const auto largest = std::min(of_device, kernel.info.max_cluster_blocks.value_or(of_device));
  if ((required != none && size != required) || !std::ranges::equal(size, launch.grid, divides) ||
      std::uint64_t{size[0]} * size[1] * size[2] > largest) {
    return {Status::invalid_cluster};
  }
  return {.value = size};
}

}  // namespace twinptx::runtime
