// The parts of a launch, as C++ spells them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/launch_report.h"

namespace twinptx {

// "ns::scale<float, 4>". Nothing if C++ cannot name the kernel, as when it takes a lambda.
std::optional<std::string> kernel_expression(std::string_view symbol);

// "64", or "dim3(16, 16, 1)".
std::string shape_expression(const LaunchShape& shape);

}  // namespace twinptx
