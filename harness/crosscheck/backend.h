// What runs the kernels: a GPU, or the emulator.
#pragma once

#include <string>
#include <string_view>

#include "model/platform.h"

namespace twinptx {

struct Backend {
  OpenEnum<BackendKind> name;
  std::string device;  // "NVIDIA H100 80GB HBM3"
  std::string arch;    // "sm_90"

  [[nodiscard]] bool is_emulator() const { return name == BackendKind::cpu; }
};

// The one that the runtime gives a program that does not choose. Throws just the reason if there
// is none.
Backend first_gpu();

// `choice` is "gpu", "cpu", or "auto" for the GPU if there is one. Throws if a GPU is asked for and
// there is none.
Backend choose_backend(std::string_view choice);

}  // namespace twinptx
