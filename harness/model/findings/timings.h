// The slowdown finding of `twinptx bench`, and what timings add to other findings.
#pragma once

#include <string>

#include "model/finding_values.h"
#include "model/timing.h"

namespace twinptx::findings {

struct Slowdown {
  std::string timing;    // its name
  std::string baseline;  // the first variant
  double time_ratio = 1;
  double limit = 1;
};

Sentences describe(const Slowdown& slowdown);

// "\"copy\" takes 1.65 times as long as under nvcc"
std::string time_ratio_text(const Slowdown& slowdown);

// For Finding::measured: "1.65 times slower than nvcc in copy: 1 GiB". Only the baseline is held
// against the other variants, so one of the two must be it.
std::string measured_text(const Timing& timing, const VariantTiming& own,
                          const VariantTiming& other);

}  // namespace twinptx::findings
