// Splits a function's depot into slots, and tells why each could not live in registers.
#pragma once

#include <string>
#include <vector>

#include "analysis/subject.h"

namespace twinptx::analysis {

enum class StackCause : std::uint8_t {
  aggregate_copy,  // every offset is a constant, yet the compiler left it in memory
  rolled_loop,     // indexed by the counter of a loop with a constant trip count
  runtime_index,
  escaping_address,
  parameter_copy,
  library,
};

struct StackSlot {
  const Dataflow* flow = nullptr;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  StackCause cause = StackCause::aggregate_copy;
  std::vector<Site> touches;   // loads, stores, and the places where the address escapes
  std::vector<Site> culprits;  // the touches that gave the cause
  std::string callee;          // that gets the address; for a library slot, the library function
  bool escapes = false;
  std::vector<DeclaredVariable> variables;
  bool inferred = false;
};

// `layout` is clang's for this function, or empty. It is used where it fits the depot.
std::vector<StackSlot> find_stack_slots(const Dataflow& flow,
                                        const std::vector<LayoutSlot>& layout);

// What a user would call it: "printf" for vprintf.
std::string library_name(std::string_view symbol);

}  // namespace twinptx::analysis
