// Diffs every kernel of one side against its partner on another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "pipeline/evaluate.h"

namespace twinptx::pipeline {

struct DiffPart {
  Evaluation evaluation;
  std::string source;  // as the report shows it
  std::string unit;    // the same, within its input
};

// A variant of one source, or all of one input under one variant; for one architecture.
struct DiffSide {
  std::string name;
  std::vector<DiffPart> parts;
  bool lacks_file = false;  // it is a base commit, which is older than the source
};

// Returns the diffs, and findings for kernels with no partner. With no `level`, it is `lines`
// across compilers, `sass` where PTX is missing, and `ptx` otherwise.
Report diff_sides(DiffSide left, DiffSide right, std::optional<Level> level,
                  const Workspace& workspace);

}  // namespace twinptx::pipeline
