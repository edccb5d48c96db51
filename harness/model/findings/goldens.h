// Findings of the rule `golden`. Their cause says how the code and its golden differ.
#pragma once

#include "model/fact_change.h"
#include "model/finding.h"

namespace twinptx::findings {

struct GoldenDifference {
  std::string update_command;
  std::vector<FactChange> changes;  // for Cause::worse and Cause::better
};
Sentences describe(const GoldenDifference& difference, const Finding& finding);

// Its source may be there, but is no part of the project.
struct UnvisitedGolden {
  std::string folder;  // of the goldens
  std::string source;  // as they name it
};
Sentences describe(const UnvisitedGolden& golden);

}  // namespace twinptx::findings
