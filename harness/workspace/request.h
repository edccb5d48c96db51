// What the user asked for, in the words of the command line.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "model/code_tools.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::workspace {

// Called from several threads, one at a time.
using Progress = std::function<void(std::size_t done, std::size_t total, std::string_view what)>;

struct Request {
  Strings inputs;
  Strings with;  // "[NAME=]COMPILER"
  Strings archs;
  Strings kernels;        // globs
  Strings variant_flags;  // "NAME=FLAGS"
  Strings flags;          // what follows "--"
  std::string base;       // a git revision
  std::string shard;      // "I/N"
  fs::path config;        // empty to look for one
  int jobs = 0;           // 0 for one a processor
  int timeout_seconds = 1800;
  bool all = false;
  bool suggest = false;
  bool facts_only = false;
  // These five are about the runs that give costs.
  bool no_run = false;
  bool run = false;  // ready-made code too
  std::string invent;
  std::optional<ExecutedCode> code;
  std::optional<double> max_slowdown;
  bool listings = false;  // keep code and source text in the report
  Progress progress = [](std::size_t, std::size_t, std::string_view) {};
};

}  // namespace twinptx::workspace
