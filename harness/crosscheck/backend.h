// What runs the kernels of a test binary.
#pragma once

#include <string>
#include <string_view>

namespace twinptx {

struct Backend {
  std::string name;    // "gpu"
  std::string device;  // "NVIDIA H100 80GB HBM3"
  std::string arch;    // "sm_90"
};

// `choice` is "auto", "gpu" or "cpu". Throws if this machine or this build has no such back end.
Backend choose_backend(std::string_view choice);

}  // namespace twinptx
