// Puts names to local memory. clang's frame layout gives them outright. Otherwise they are
// inferred: a declared variable must have the slot's size and be in scope where the slot is
// used, and the one that those lines mention most is taken.
#pragma once

#include <optional>
#include <vector>

#include "analysis/stack_slots.h"
#include "analysis/subject.h"

namespace twinptx::analysis {

void name_slots(std::vector<StackSlot>& slots, const Build& build, const SourceFiles& sources);

// The largest array or struct that the kernel keeps in registers: the likeliest cause of a spill.
std::optional<DeclaredVariable> largest_register_aggregate(const Build& build,
                                                           const std::vector<StackSlot>& slots,
                                                           const SourceFiles& sources);

}  // namespace twinptx::analysis
