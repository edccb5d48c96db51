// What one run of a command works with: the request, the config that belongs to it, and the tools.
#pragma once

#include <memory>

#include "toolchain/runner.h"
#include "workspace/config.h"
#include "workspace/request.h"

namespace twinptx::workspace {

// A value. A step that wants other settings works on a copy, which shares the tools.
struct Workspace {
  Config config;
  bool is_whole_project = false;  // no input was given, so the config's sources are taken
  // With the config's settings where it had none, but for flags and architectures, which have
  // their own rules.
  Request request;
  std::shared_ptr<toolchain::Runner> runner;

  [[nodiscard]] ThreadPool& pool() const { return runner->pool(); }
};

// Takes the config that --config names, or the nearest one above the first input, or with no input
// above the current folder.
Workspace open_workspace(Request request);

// Whether the inputs hold all of the config's sources, given or not.
bool covers_project(const Workspace& workspace);

// Whether --kernel was given, and does not just repeat the config's globs.
bool has_own_globs(const Workspace& workspace);

// The config's globs are for the whole project, so a part of it need not meet each.
bool needs_each_glob(const Workspace& workspace);

}  // namespace twinptx::workspace
