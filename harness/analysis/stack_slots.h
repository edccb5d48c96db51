// Splits a function's depot into slots, and tells why each could not live in registers.
#pragma once

#include <string>
#include <vector>

#include "analysis/subject.h"

namespace twinptx::analysis {

// Stack objects are aligned to at most 16 bytes.
inline constexpr std::int64_t most_padding_bytes = 15;

// A slot with several has the last, which is the hardest to remove.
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
  std::vector<Site> uses;      // loads, stores, and the places where the address escapes
  std::vector<Site> culprits;  // the uses that gave the cause; never empty
  std::string callee;          // that gets the address; for a library slot, the library function
  bool escapes = false;
  std::vector<DeclaredVariable> variables;
  bool inferred = false;
};

// `layout` is clang's for this function, or empty. It is used where it fits the depot.
std::vector<StackSlot> find_stack_slots(const Dataflow& flow,
                                        const std::vector<LayoutSlot>& layout);

// Of one of StackSlot::uses. To pass an address to a call is no write, though it takes a store.
bool writes_slot(const Site& use);

// All three reduce their arguments by the same code, so which it was cannot be told.
inline constexpr std::string_view trigonometry_library = "sin, cos or tan";

// What a user would call it: "printf" for vprintf.
std::string library_name(std::string_view symbol);

}  // namespace twinptx::analysis
