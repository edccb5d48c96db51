// The values that two runs of one launch left different.
#pragma once

#include <twinptx/values.h>

#include "launches/run/written_memory.h"
#include "support/text.h"

namespace twinptx::launches {

struct ValueDifference {
  std::string region;
  std::int64_t offset = 0;
  ElementType type;
  std::array<std::string, 2> bytes;
  std::array<const StoreSite*, 2> stores{};  // null on a side that has not written it
  // Floats that are as near as rounding errors leave them, against the others in their region.
  bool is_close = false;
};

struct Differences {
  std::vector<ValueDifference> values;  // by region and offset
  std::int64_t written = 0;             // how many values either wrote
  Strings regions_with_unequal_padding;

  [[nodiscard]] bool are_close() const;
};

// All NaNs count as equal. Padding is left out, and so are pointers into the code, its variables,
// the heap, and shared or local memory, which each build places as it likes.
// The result points into `left` and `right`.
Differences find_differences(const KernelLaunch& launch, const WrittenMemory& left,
                             const WrittenMemory& right);

// Whether the same values differ only in where they lie, within each region.
bool are_permuted(const Differences& differences);

// "out[17]", or "byte 6 of blocks[2]".
std::string element_text(const KernelLaunch& launch, const ValueDifference& difference);

}  // namespace twinptx::launches
