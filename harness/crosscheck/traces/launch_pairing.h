// Which launch of one run is which of another, when several threads of the host make them and their
// order is up to the scheduler.
//
// A launch is paired with one of the same kernel, shape and arguments, from the same thread if
// possible: threads that take work from a queue get other work in each run. What is left pairs in
// the order of its thread.
#pragma once

#include <optional>
#include <vector>

#include "crosscheck/traces/traced_memory.h"

namespace twinptx {

struct RunSteps {
  const TracedMemory& memory;
  const std::vector<Step>& steps;
};

// An index among the steps of each run.
using StepIndices = std::array<std::optional<std::size_t>, 2>;

// The pairs in the order of the left run, and then the launches that only one run made.
std::vector<StepIndices> pair_launches(const RunSteps& left, const RunSteps& right);

// Larger arguments are structs, whose padding is garbage. So is the one byte of an empty struct.
bool is_comparable_argument(const std::vector<std::uint8_t>& bytes);

}  // namespace twinptx
