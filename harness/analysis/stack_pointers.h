// A points-to analysis: which registers of a PTX function point into its local depot, the array
// that holds all of its stack objects.
//
// Both compilers put the depot's address in %SPL, and its generic form in %SP. Each stack object
// then starts as "add %rd, %SP or %SPL, offset"; that instruction is the object's root.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/dataflow.h"

namespace twinptx::analysis {

struct StackRoot {
  std::int64_t offset = 0;
  std::size_t instruction = 0;

  auto operator<=>(const StackRoot&) const = default;
};

struct StackPointer {
  bool is_depot = false;               // %SP or %SPL itself
  std::vector<StackRoot> roots;        // sorted; empty if this is no stack pointer
  std::optional<std::int64_t> offset;  // within the depot, if it is a constant

  bool operator==(const StackPointer&) const = default;
};

struct StackPointers {
  std::int64_t depot_bytes = 0;
  std::vector<StackPointer> of_register;
  std::vector<StackPointer> of_variable;

  // Null if the term is no stack pointer.
  [[nodiscard]] const StackPointer* find(const ptx::Term* term) const;
};

StackPointers find_stack_pointers(const Dataflow& flow);

}  // namespace twinptx::analysis
