// One run of a command: the request, the config that belongs to it, and the tools.
#pragma once

#include <set>
#include <string>

#include "project/config.h"
#include "project/request.h"
#include "toolchain/runner.h"

namespace twinptx::project {

struct Session {
  // Takes the config that --config names, or the nearest one above the first input, or with no
  // input above the current folder. Its settings stand in for those that the request lacks.
  explicit Session(Request asked);

  // Whether the inputs hold all of the config's sources, given or not.
  [[nodiscard]] bool covers_project() const;

  Config config;
  bool is_whole_project;  // no input was given, so the config's sources are taken
  Request request;        // less the config's flags and architectures, which have their own rules
  toolchain::Runner runner;
  std::set<std::string>
      source_files;  // the user's own that gave device code, as a report shows them
};

}  // namespace twinptx::project
