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

// A finding about slots that share a cause: their variables, declarations and the lines that touch
// them. The message is left to the rule.
Finding slot_finding(const std::vector<const StackSlot*>& slots, const SourceFiles& sources);

// Where a slot is touched. Code that the compiler moved has no line, and gets the first one that
// reads or writes the slot's variable, or none.
Location touch_location(const Site& touch, const StackSlot& slot, const SourceFiles& sources);
// "`a` (64 bytes)", "12 variables (192 bytes)" or "an unnamed object (16 bytes)".
std::string describe_slots(const Finding& finding);

// The callees that can reach themselves.
std::vector<const ptx::Body*> recursive_functions(const ptx::Kernel& kernel);

}  // namespace twinptx::analysis
