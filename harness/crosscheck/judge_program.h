// The verdict on a whole program, from running each variant's build of it.
#pragma once

#include <twinptx/values.h>

#include <functional>

#include "crosscheck/program_run.h"
#include "model/declared_types.h"

namespace twinptx {

struct ProgramCheck {
  std::string name;
  std::vector<Program> builds;  // two or more
  LaunchOptions options;
  Tolerance tolerance;
  // Builds one of them again with no fused multiply-add. Empty for ready-made programs.
  std::function<Program(std::size_t build)> without_contraction;
  // From its sources. Empty for ready-made programs.
  std::function<DeclaredTypes()> read_declarations;
  // Whether the config leaves the report's one mismatch an error. If it is empty, it does.
  std::function<bool(Report)> stays_an_error;
};

// Adds one entry to the report's cases, with findings, failures and what was not checked.
void judge_program(const ProgramCheck& check, Report& report);

}  // namespace twinptx
