// The finding about builds without optimisation: unoptimized-build.
#pragma once

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {

enum class NoOptimization : std::uint8_t {
  device_debug,  // -G
  clang_device_debug,
  no_level,  // clang without -O
  level_zero,
  ptxas_level_zero,
  ready_made,
};

struct UnoptimizedBuild {
  NoOptimization reason = NoOptimization::device_debug;
  Strings variants;
  Strings sources;
  std::size_t folded_findings = 0;  // how many it stands for
};
Sentences describe(const UnoptimizedBuild& build);

}  // namespace twinptx::findings
