// An atomic update of memory, by one lane after the other.
#pragma once

#include <optional>
#include <vector>

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator::semantics {

// The new contents of one element. Values are zero-extended, and only a compare-and-swap uses `c`.
// `shared` says which memory holds the element.
using AtomicFunction = std::uint64_t (*)(std::uint64_t old, std::uint64_t b, std::uint64_t c,
                                         bool shared);

struct AtomicElement {
  std::optional<Slot> result;  // receives the old contents
  Slot b = 0;
  Slot c = 0;
};

struct AtomicAccess {
  static constexpr std::size_t most_elements = 8;

  AddressOperand pointer;
  const Site* site = nullptr;
  // Null for the 128-bit operations: they store the `c` of both elements, which with `compares`
  // happens only if both hold their `b`.
  AtomicFunction function = nullptr;
  bool compares = false;
  // In shared memory, only one lane for each bank has its turn. The others get what differs from
  // their `b`. An H200 does so for a compare-and-swap that stands in a loop of ptxas's own.
  bool fails_bank_conflicts = false;
  unsigned bytes = 0;  // of one element: 2, 4 or 8
  std::vector<AtomicElement> elements;
};

Action atomic_action(AtomicAccess atomic);

}  // namespace twinptx::emulator::semantics
