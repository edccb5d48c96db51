// Holds a kernel's facts against its golden. model/facts.def says which facts a golden keeps, and
// which way is worse for each.
#pragma once

#include <string>
#include <vector>

#include "model/fact_change.h"
#include "model/finding.h"
#include "policy/goldens/format.h"

namespace twinptx::golden {

// Also counts, as "accepts.<rule>", the findings above a note: today's debt. "size.<rule>" has
// the lines of slow-division, and the bytes of register-spill with those of callees.
FactValues golden_facts(const KernelFacts& facts, const std::vector<Finding*>& findings);

// False for a finding that is about a change, and so for no golden to accept.
bool is_debt(const Finding& finding);

// Counts one more.
void add_debt(const Finding& finding, FactValues& values);

// Counts the same rules again, from findings of which some have since been accepted.
void recount_debt(const std::vector<const Finding*>& findings, FactValues& values);

// The rules of which the kernel now has more findings, or larger ones, than the golden accepts.
Strings rules_with_more_debt(const FactValues& golden, const FactValues& now);

// Those of today's facts that a kernel's golden must have had when it was written, and lacks.
std::vector<Fact> lost_facts(const FactValues& golden, const FactValues& now);

// Whether the kernel has a frame, and yet no fact would change if its callees took more stack.
bool has_unwatched_stack(const FactValues& values);

struct Drift {
  std::vector<FactChange> worse;
  std::vector<FactChange> doubtful;  // worse, or else harmless
  std::vector<FactChange> better;
};

// Compilers differ in how they copy, merge and place code, so against the golden of another version
// only a count that goes to or from 0 says something.
enum class GoldenOf : std::uint8_t { this_version, another_version };

Drift compare_facts(const FactValues& golden, const FactValues& now,
                    GoldenOf version = GoldenOf::this_version);

// False for a golden that is older than the TWINPTX_OPERATION facts, and for a kernel that had
// neither PTX nor disassembly.
bool knows_operations(const FactValues& values);

// Turns into notes the findings of each rule that has no more of them than the golden accepts.
void accept_known_findings(const FactValues& golden, const FactValues& now,
                           const std::vector<Finding*>& findings);

}  // namespace twinptx::golden
