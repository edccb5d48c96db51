// The report as a person reads it.
#pragma once

#include <string>

#include "model/report.h"

namespace twinptx::report {

struct View {
  bool colour = false;
  bool all = false;  // also kernels that agree, library notes and equal rows
  bool side_by_side = false;
  std::size_t width = 160;
};

// Everything but the failures.
std::string to_text(const Report& report, const View& view);
// For the standard error stream.
std::string failures_text(const std::vector<Failure>& failures, bool colour);

}  // namespace twinptx::report
