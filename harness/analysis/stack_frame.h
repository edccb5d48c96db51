// A kernel's local memory, decided from the cubin and explained from the PTX.
#pragma once

#include <vector>

#include "analysis/stack_slots.h"
#include "analysis/subject.h"

namespace twinptx::analysis {

struct StackFrame {
  std::int64_t bytes = 0;        // with callees
  std::vector<StackSlot> slots;  // those that ptxas kept, named where that was possible
  std::int64_t removed_bytes = 0;
  std::int64_t other_bytes = 0;  // spills, saved registers, padding, or unexplained
  bool spills = false;
};

StackFrame explain_stack(const Build& build, const SourceFiles& sources);

// A finding about slots that share a cause: their variables, declarations and the lines that use
// them. The cause and the values are left to the rule.
Finding slot_finding(std::vector<const StackSlot*> slots, const SourceFiles& sources);

// Where a slot is used. Code that the compiler moved has no line, and gets the first one that reads
// or writes the slot's variable, or none.
Location use_location(const Site& use, const StackSlot& slot, const SourceFiles& sources);

// The callees that can reach themselves. None if there is no PTX to tell.
std::vector<const ptx::Body*> recursive_functions(const Build& build);

}  // namespace twinptx::analysis
