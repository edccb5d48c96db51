// The figures that budgets and assertions are held against.
#pragma once

#include <map>

#include "policy/selection.h"

namespace twinptx::policy {

// A kernel's facts are those of its own code, but a limit on spills is meant for its callees too.
class Figures {
 public:
  explicit Figures(const Report& report);

  // Unknown if the facts are incomplete.
  [[nodiscard]] Figure of(Fact fact, const Place& place, const KernelFacts& facts) const;

 private:
  std::map<Place, std::int64_t> spilled_bytes_;  // with callees
};

}  // namespace twinptx::policy
