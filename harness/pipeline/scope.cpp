#include "pipeline/scope.h"

namespace twinptx::pipeline {

policy::Scope scope_of(const workspace::Workspace& workspace, policy::UserFiles files) {
  const auto& request = workspace.request;
  return {.policy = workspace.config.policy,
          .config_file = workspace.config.file,
          .files = std::move(files),
          .inputs = request.inputs,
          .has_project = !workspace.config.sources.empty(),
          .covers_project = covers_project(workspace),
          .has_all_kernels = request.kernels.empty(),
          .has_globs_of_config = !has_own_globs(workspace),
          .ran_rules = !request.facts_only,
          .base = request.base};
}

}  // namespace twinptx::pipeline
