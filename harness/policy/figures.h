// The figures that budgets and assertions are held against.
#pragma once

#include <map>

#include "model/findings/registers.h"
#include "policy/selection.h"

namespace twinptx::policy {

// A kernel's facts are those of its own code, but a limit on its stack is meant for its callees
// too, and one on doubles for every use of them.
class Figures {
 public:
  explicit Figures(const Report& report);

  // Unknown if the facts are incomplete.
  [[nodiscard]] Figure of(Fact fact, const Place& place, const KernelFacts& facts) const;

 private:
  [[nodiscard]] Figure wider_figure(Fact fact, const Place& place, const KernelFacts& facts) const;

  std::map<Place, findings::RegisterSpill> spills_;  // with callees
};

// For a limit that holds: lists what it says nothing about, if there is anything.
void report_unbounded_stack(Fact fact, const Place& place, const KernelFacts& facts,
                            Report& report);

}  // namespace twinptx::policy
