#include "experiments/compilers.h"

namespace twinptx::experiments {

std::vector<toolchain::Compiler> working_compilers(toolchain::Runner& runner) {
  std::map<std::string, toolchain::Compiler> by_label;
  for (const auto& nvcc : toolchain::installed_compilers(toolchain::Family::nvcc, runner)) {
    by_label.emplace(nvcc.label(), nvcc);
  }
  for (const auto& clang : toolchain::installed_compilers(toolchain::Family::clang, runner)) {
    try {
      by_label.emplace(clang.label(), toolchain::with_toolkit(clang, "", runner));
    } catch (const Error&) {
      continue;  // too old for every toolkit here
    }
  }
  std::vector<toolchain::Compiler> compilers;
  compilers.reserve(by_label.size());
  for (const auto& [label, compiler] : by_label) {
    compilers.push_back(compiler);
  }
  return compilers;
}

}  // namespace twinptx::experiments
