// Holds a kernel's facts against its golden. model/facts.def says which facts a golden keeps, and
// which way is worse for each.
#pragma once

#include <string>
#include <vector>

#include "model/fact_change.h"
#include "model/finding.h"
#include "policy/goldens/format.h"

namespace twinptx::golden {

// Also counts, as "accepts.<rule>", the findings above a note: today's debt.
FactValues golden_facts(const KernelFacts& facts, const std::vector<Finding*>& findings);

// Those of today's facts that a kernel's golden must have had when it was written, and lacks.
std::vector<Fact> lost_facts(const FactValues& golden, const FactValues& now);

struct Drift {
  std::vector<FactChange> worse;
  std::vector<FactChange> better;
};

Drift compare_facts(const FactValues& golden, const FactValues& now);

// Turns into notes the findings of each rule that has no more of them than the golden accepts.
void accept_known_findings(const FactValues& golden, const FactValues& now,
                           const std::vector<Finding*>& findings);

}  // namespace twinptx::golden
