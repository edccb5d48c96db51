// The words of a page that a launch has left different in two runs.
//
// A byte counts only if the kernel wrote it in at least one run. The emulator knows that from the
// stores. A GPU shows only which bytes have changed.
#pragma once

#include <vector>

#include "crosscheck/traces/traced_memory.h"
#include "crosscheck/traces/word_masks.h"

namespace twinptx {

struct DifferingWord {
  std::uint64_t offset = 0;  // in the region
  std::array<std::uint64_t, 2> values{};
  ByteMask written = 0;
  std::optional<std::array<WordMarks, 2>> marks;  // none on a GPU
  bool differed_before = false;
  // The written bytes over which a run only copied their own value. A struct that is updated in
  // place does that to its padding, garbage and all.
  ByteMask put_back = 0;

  // Those with other values, or that one run has written and the other never has.
  [[nodiscard]] ByteMask differing_bytes() const;
};

std::vector<DifferingWord> differing_words(const StepPair& pair, RegionPair regions,
                                           std::uint64_t page);

// The written words that are equal, and may lead to a function, variable or string, to shared or
// local memory or to the kernels' heap. Each run lays these out in its own way, so equal pointers
// may lead to different things.
std::vector<DifferingWord> equal_opaque_pointers(const StepPair& pair, RegionPair regions,
                                                 std::uint64_t page);

// Memory that the host writes directly starts as zeros, and the trace does not say whether the host
// has written them since. These have as `written` the zeros that only one run's kernel stored.
std::vector<DifferingWord> one_sided_zeros(const StepPair& pair, RegionPair regions,
                                           std::uint64_t page);

// The words that the host had left different before the launch, by its latest change to each page.
std::vector<DifferingWord> differing_input_words(const StepPair& pair, RegionPair regions,
                                                 std::uint64_t page);

}  // namespace twinptx
