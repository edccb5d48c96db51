#include "workspace/workspace.h"

#include "workspace/inputs.h"
#include "workspace/variants.h"

namespace twinptx::workspace {
namespace {

Config load_config(const Request& request) {
  std::optional<fs::path> file;
  if (!request.config.empty()) {
    file = real_path(request.config);
  } else if (request.inputs.empty()) {
    file = find_config(real_path("."));
  } else {
    file = find_config(real_path(request.inputs.front()));
    if (!file) {  // the input may be a link out of the project
      file = find_config(fs::absolute(request.inputs.front()).lexically_normal());
    }
  }
  if (!file) {
    return {};
  }
  return parse_config(read_text(*file), *file);
}

// A compiler's path in the config is relative to the config.
std::string anchored_compiler(const std::string& with, const Config& config) {
  const auto spec = compiler_spec(with);
  if (!contains(spec, "/")) {
    return with;
  }
  const auto name = with.substr(0, with.size() - spec.size());
  return name + (config.folder() / spec).lexically_normal().string();
}

Request with_settings(Request request, const Config& config) {
  if (request.inputs.empty()) {
    request.inputs.assign(config.sources.begin(), config.sources.end());
  }
  if (request.with.empty()) {
    for (const auto& with : config.with) {
      request.with.push_back(anchored_compiler(with, config));
    }
  }
  if (request.kernels.empty()) {
    request.kernels = config.kernels;
  }
  if (request.jobs == 0) {
    request.jobs = config.jobs > 0 ? config.jobs : default_jobs();
  }
  return request;
}

bool covers_source(const std::string& input, const fs::path& source) {
  // A folder above a compile database does not stand for it.
  if (const auto database = database_of(source)) {
    return database == database_of(input);
  }
  return path_within(real_path(source), real_path(input)).has_value();
}

}  // namespace

Workspace open_workspace(Request request) {
  Workspace workspace{.config = load_config(request), .is_whole_project = request.inputs.empty()};
  workspace.request = with_settings(std::move(request), workspace.config);
  const std::chrono::seconds timeout(workspace.request.timeout_seconds);
  workspace.runner = std::make_shared<toolchain::Runner>(workspace.request.jobs, timeout);
  return workspace;
}

bool covers_project(const Workspace& workspace) {
  if (workspace.is_whole_project) {
    return true;
  }
  const auto is_covered = [&](const fs::path& source) {
    return std::ranges::any_of(workspace.request.inputs, [&](const std::string& input) {
      return covers_source(input, source);
    });
  };
  const auto& sources = workspace.config.sources;
  return !sources.empty() && std::ranges::all_of(sources, is_covered);
}

bool has_own_globs(const Workspace& workspace) {
  return workspace.request.kernels != workspace.config.kernels;
}

bool needs_each_glob(const Workspace& workspace) {
  return workspace.is_whole_project || has_own_globs(workspace);
}

}  // namespace twinptx::workspace
