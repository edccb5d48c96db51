// The little that is known of SASS opcodes: which touch memory, and which operands they write.
#pragma once

#include <optional>
#include <string_view>

#include "model/facts.h"

namespace twinptx::sass {

std::optional<Access> memory_access(std::string_view opcode);
// How many of the leading operands are destinations, not counting carry predicates.
int destination_count(std::string_view opcode);
// How many consecutive registers a destination, or a store's value, names by its first.
int data_registers(std::string_view opcode);
// Whether every register operand is a pair.
bool is_double_precision(std::string_view opcode);

}  // namespace twinptx::sass
