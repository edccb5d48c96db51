// Finds the sides to diff: the variants of one input, or two inputs.
#pragma once

#include <optional>
#include <string>

#include "model/report.h"
#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

// With no `level`, diff_sides chooses one. Throws unless the plan has two variants of sources.
Report diff_variants(const Plan& plan, std::optional<Level> level, const Workspace& workspace);

// Each variant of the left input against the same of the right, or against ready-made code.
Report diff_two_inputs(const std::string& left, const std::string& right,
                       std::optional<Level> level, const Workspace& workspace);

}  // namespace twinptx::pipeline
