// Runs test binaries on a GPU in turns, and collects their timings.
#pragma once

#include <optional>
#include <vector>

#include "bench/judge_timings.h"
#include "crosscheck/program_run.h"
#include "workspace/request.h"

namespace twinptx::pipeline {

struct BenchOptions {
  int rounds = 3;   // processes of each variant, which take turns
  int samples = 7;  // of each timing, in each round
  std::optional<double> max_slowdown;
  Strings arguments;   // for each test binary
  std::string invent;  // empty for what the config says
};

std::vector<TimedVariant> run_rounds(const std::vector<Program>& binaries,
                                     const BenchOptions& options,
                                     const workspace::Request& request);

// Takes the names that the binaries recorded, if those tell them apart.
void use_recorded_names(std::vector<TimedVariant>& variants);

}  // namespace twinptx::pipeline
