#include "pipeline/launches/obstacles.h"

#include "model/closed_libraries.h"
#include "model/selector.h"

namespace twinptx::pipeline {
namespace {

// The emulator's reasons start with the whole path of a source.
std::string shown_reason(std::string_view reason) {
  const auto path = before(reason, ":");
  return shown_path(path) + std::string(reason.substr(path.size()));
}

Strings reasons_not_run(const launches::KernelOutcome& outcome) {
  Strings texts;
  if (!outcome.not_run.empty()) {
    texts.push_back(
        fmt::format("kernel {} was not run: {}", outcome.name, shown_reason(outcome.not_run)));
  }
  for (const auto& work : outcome.work) {
    if (!work.obstacle.empty()) {
      texts.push_back(fmt::format("kernel {} was not run under {}: {}", outcome.name, work.variant,
                                  shown_reason(work.obstacle)));
    }
  }
  return texts;
}

bool is_named(const std::string& kernel, const Workspace& workspace) {
  const auto is_its_name = [&](const std::string& glob) {
    return !glob.ends_with('*') && kernel_matches({glob}, kernel);
  };
  return has_own_globs(workspace) && std::ranges::any_of(workspace.request.kernels, is_its_name);
}

}  // namespace

Obstacles obstacles_of(const launches::KernelOutcome& outcome, const std::string& source,
                       bool is_asked_for, const Workspace& workspace) {
  Obstacles obstacles;
  for (const auto& [location, message, hint] : outcome.failures) {
    const auto text = fmt::format("{}:{}: the launch of {}: {}", shown_path(location.file),
                                  location.line, outcome.name, message);
    obstacles.failures.push_back({.message = text, .hint = hint});
  }
  for (const auto& text : outcome.not_checked) {
    obstacles.not_checked.emplace_back(text);
  }
  for (const auto& text : reasons_not_run(outcome)) {
    if (is_asked_for && is_named(outcome.name, workspace)) {
      obstacles.failures.push_back(
          {source, "", text, "state a launch that it can run: see docs/launches.md"});
    } else {
      obstacles.not_checked.emplace_back(fmt::format("{}: {}", source, text));
    }
  }
  return obstacles;
}

bool is_closed_library(const Unit& unit) {
  return !unit.is_source() && is_closed_library_name(real_path(unit.path).filename().native());
}

}  // namespace twinptx::pipeline
