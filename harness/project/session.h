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

  // The config's globs are for the whole project, so a part of it need not meet each.
  [[nodiscard]] bool needs_each_glob() const {
    return is_whole_project || request.kernels != config.kernels;
  }

  Config config;
  bool is_whole_project;  // no input was given, so the config's sources are taken
  Request request;        // less the config's flags and architectures, which have their own rules
  toolchain::Runner runner;
  // The user's own files, as a report shows them: those that gave device code, and all headers.
  std::set<std::string> source_files;
  std::set<std::string> headers;
};

}  // namespace twinptx::project
