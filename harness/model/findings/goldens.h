// Findings of the rule `golden`. Their cause says how the code and its golden differ.
#pragma once

#include "model/fact_change.h"
#include "model/finding.h"

namespace twinptx::findings {

struct GoldenDifference {
  std::string update_command;
  std::vector<FactChange> changes;  // for the causes that are about facts
  std::optional<double> ratio;      // of the estimates, if the kernel has run
  std::vector<FactChange> gains;    // beside changes for the worse
};
Sentences describe(const GoldenDifference& difference, const Finding& finding);

// It is judged against the golden that it has left.
struct RenamedKernel {
  std::string update_command;
  std::string old_name;
  std::string old_source;
};
Sentences describe(const RenamedKernel& renamed);

// Under --exact, where the listing is the same.
struct ChangedDigests {
  std::string update_command;
  std::vector<std::string> names;  // "SASS"
};
Sentences describe(const ChangedDigests& digests);

// An architecture or a compiler, as the finding's cause says, that the run did not build.
struct UnbuiltGoldens {
  std::string name;  // "sm_80", "clang"
  std::vector<std::string> folders;
  std::size_t source_count = 0;  // of those that the run built otherwise
};
Sentences describe(const UnbuiltGoldens& goldens);

// Its source may be there, but is no part of the project.
struct UnvisitedGolden {
  std::string folder;  // of the goldens
  std::string source;  // as they name it
};
Sentences describe(const UnvisitedGolden& golden);

}  // namespace twinptx::findings
