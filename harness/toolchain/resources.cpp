#include "toolchain/resources.h"

#include "support/process.h"

namespace twinptx::toolchain {
namespace {

// cmake/Install.cmake has the layout.
const fs::path& folder_beside_program() {
  static const auto folder =
      real_path("/proc/self/exe").parent_path().parent_path() / "lib/twinptx";
  return folder;
}

// A program in its build folder uses the sources instead.
fs::path installed_or(const fs::path& name, const fs::path& unless_installed) {
  const auto& folder = folder_beside_program();
  return is_folder(folder / "compat") ? folder / name : unless_installed;
}

}  // namespace

fs::path testkit_include_folder() {
  return installed_or("testkit", TWINPTX_SOURCE_DIR "/harness/testkit/include");
}

fs::path kernels_include_folder() {
  return installed_or("kernels", TWINPTX_SOURCE_DIR "/kernels/reverse/include");
}

Strings testkit_libraries() {
  Strings libraries{TWINPTX_TESTKIT_LIBRARIES};
  for (auto& library : libraries) {
    library = installed_or("testkit" / fs::path(library).filename(), library);
  }
  return libraries;
}

fs::path compat_folder() {
  return installed_or("compat", TWINPTX_SOURCE_DIR "/harness/toolchain/compat");
}

fs::path guest_libraries_folder() {
  return is_folder(folder_beside_program()) ? folder_beside_program() : TWINPTX_LIBRARY_DIR;
}

fs::path toolchains_folder() {
  const auto chosen = environment_value("TWINPTX_TOOLCHAINS");
  return chosen.empty() ? TWINPTX_TOOLCHAINS : chosen;
}

fs::path build_toolkit_folder() { return TWINPTX_CUDA_ROOT "/bin"; }

}  // namespace twinptx::toolchain
