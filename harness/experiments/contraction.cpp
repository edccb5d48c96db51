#include "experiments/contraction.h"

#include "pipeline/programs/link.h"

namespace twinptx::experiments {

std::function<Program(std::size_t)> without_contraction(workspace::Plan plan, fs::path folder,
                                                        const workspace::Workspace& workspace) {
  const auto no_fusing = toolchain::parse_flags({"-fmad=false"}, toolchain::Family::nvcc, {});
  for (auto& variant : plan.variants) {
    append(variant.flags, no_fusing);
  }
  return [plan = std::move(plan), folder = std::move(folder), &workspace,
          programs = std::vector<Program>()](std::size_t variant) mutable {
    if (programs.empty()) {
      programs = pipeline::build_programs(plan, folder, workspace);
    }
    return programs.at(variant);
  };
}

}  // namespace twinptx::experiments
