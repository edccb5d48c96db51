// What `run` and `crosscheck` share: how programs are started, and how their report is finished.
#pragma once

#include <twinptx/values.h>

#include <optional>

#include "crosscheck/backend.h"
#include "crosscheck/program_run.h"
#include "launches/orders.h"
#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

struct RunOptions {
  std::string on = "auto";
  Strings arguments;  // for the program
  bool no_races = false;
  std::uint64_t seed = 0;
  int flag_schedules = usual_flag_schedules;
  int other_schedules = LaunchOptions{}.other_schedules;
  std::uint64_t loop_limit = 0;  // these two fall back on the config
  std::string tolerance;
  std::string invent;  // and so do these two
  std::string code;
  ExecutedCode usual_code = ExecutedCode::both;  // if the config has none either
  fs::path case_file;                            // to which launches are written
  std::optional<bool> sanitize;                  // falls back on the config
};

workspace::Invention invention_of(const std::string& option, const Workspace& workspace);

// "ulps=2,relative=1e-5,absolute=1e-7", or any part of that. With none, every bit counts.
Tolerance tolerance_of(const RunOptions& options, const Workspace& workspace);

// `toolkit` is null if it is not known which made the code.
CodeToolPaths code_tools_of(const toolchain::Toolkit* toolkit, const Workspace& workspace);
// Likewise with no ptxas, which takes time to find.
CodeToolPaths disassembler_of(const toolchain::Toolkit* toolkit, const Workspace& workspace);

// For kernels with no host program.
launches::LaunchSettings launch_settings(const RunOptions& options, const Backend& backend,
                                         const Workspace& workspace);

// `plan` is empty for ready-made programs.
LaunchOptions launch_options(const RunOptions& options, const Backend& backend, const Plan& plan,
                             const Workspace& workspace);

// Adds source lines, applies the config, and fails what still needs a GPU.
void finish_execution_report(const RunOptions& options, const Workspace& workspace, Report& report);

}  // namespace twinptx::pipeline
