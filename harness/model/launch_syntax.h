// The parts of a launch, as C++ spells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/launch_report.h"

namespace twinptx {

// A larger cluster must be asked for first.
inline constexpr std::uint32_t most_portable_cluster_blocks = 8;

// "ns::scale<float, 4>". Nothing if C++ cannot name the kernel, as when it takes a lambda.
std::optional<std::string> kernel_expression(std::string_view symbol);

// As a stated launch has it: "16,16".
std::string shape_text(const LaunchShape& shape);

// "64", or "dim3(16, 16, 1)".
std::string shape_expression(const LaunchShape& shape);

// The statements that make `config`, a cudaLaunchConfig_t for a launch in clusters.
std::vector<std::string> cluster_config_lines(std::string_view kernel, const LaunchShape& grid,
                                              const LaunchShape& block, const LaunchShape& cluster,
                                              std::uint32_t shared_bytes);

}  // namespace twinptx
