// `twinptx bench`: times cases on the GPU under each variant.
#pragma once

#include <optional>

#include "model/report.h"
#include "project/session.h"

namespace twinptx::project {

struct BenchOptions {
  int rounds = 3;   // processes of each variant, which take turns
  int samples = 7;  // of each timing, in each round
  std::optional<double> max_slowdown;
  Strings arguments;  // for each test binary
};

Report bench(const BenchOptions& options, Session& session);

}  // namespace twinptx::project
