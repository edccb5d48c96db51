// What the launcher could not do with a kernel, in the terms of the report.
#pragma once

#include "launches/orders.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

struct Obstacles {
  Limits not_checked;
  std::vector<Failure> failures;
};

// With `is_asked_for`, a kernel that `--kernel` names is a failure if it was not run.
Obstacles obstacles_of(const launches::KernelOutcome& outcome, const std::string& source,
                       bool is_asked_for, const Workspace& workspace);

// NVIDIA's licence forbids disassembling these.
bool is_closed_library(const Unit& unit);

}  // namespace twinptx::pipeline
