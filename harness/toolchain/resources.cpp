#include "toolchain/resources.h"

#include "support/process.h"

namespace twinptx::toolchain {

fs::path testkit_include_folder() { return TWINPTX_SOURCE_DIR "/harness/testkit/include"; }

fs::path kernels_include_folder() { return TWINPTX_SOURCE_DIR "/kernels/reverse/include"; }

Strings testkit_libraries() { return {TWINPTX_TESTKIT_LIBRARIES}; }

fs::path compat_folder() { return TWINPTX_SOURCE_DIR "/harness/toolchain/compat"; }

fs::path toolchains_folder() {
  const auto chosen = environment_value("TWINPTX_TOOLCHAINS");
  return chosen.empty() ? TWINPTX_TOOLCHAINS : chosen;
}

fs::path build_toolkit_folder() { return TWINPTX_CUDA_ROOT "/bin"; }

}  // namespace twinptx::toolchain
