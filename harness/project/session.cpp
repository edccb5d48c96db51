#include "project/session.h"

#include "project/inputs.h"
#include "project/variants.h"
#include "support/parallel.h"

namespace twinptx::project {
namespace {

Config load_config(const Request& request) {
  const auto start = real_path(request.inputs.empty() ? "." : request.inputs.front());
  const auto file = request.config.empty() ? find_config(start) : real_path(request.config);
  return file ? parse_config(read_text(*file), *file) : Config{};
}

// A compiler's path in the config is relative to the config.
std::string anchored_compiler(const std::string& with, const Config& config) {
  const auto spec = compiler_spec(with);
  const auto name = with.substr(0, with.size() - spec.size());
  return contains(spec, "/") ? name + (config.folder() / spec).lexically_normal().string() : with;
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
  request.kernels = request.kernels.empty() ? config.kernels : request.kernels;
  request.jobs = request.jobs > 0 ? request.jobs : config.jobs;
  request.jobs = request.jobs > 0 ? request.jobs : default_jobs();
  return request;
}

}  // namespace

Session::Session(Request asked)
    : config(load_config(asked)),
      is_whole_project(asked.inputs.empty()),
      request(with_settings(std::move(asked), config)),
      runner(request.jobs, std::chrono::seconds(request.timeout_seconds)) {}

bool Session::covers_project() const {
  const auto is_covered = [&](const fs::path& source) {
    return std::ranges::any_of(request.inputs, [&](const std::string& input) {
      // A folder above a compile database does not stand for it.
      return database_of(source) ? database_of(source) == database_of(input)
                                 : path_within(real_path(source), real_path(input)).has_value();
    });
  };
  return is_whole_project ||
         (!config.sources.empty() && std::ranges::all_of(config.sources, is_covered));
}

}  // namespace twinptx::project
