// How a kernel that was launched from the device is ordered with the launches that it descends
// from.
//
// Streams order it behind all of them. But on a GPU they may still be running, and of each it
// follows only what happened before the call that led to it.
#pragma once

#include <memory>

#include "emulator/checks/races/vector_clock.h"

namespace twinptx::emulator {

struct Lineage {
  std::uint64_t parent = 0;  // the number of its work, as is the next
  std::uint64_t oldest_ancestor = 0;
  VectorClock past;                      // of the parent's threads
  std::shared_ptr<const Lineage> older;  // the parent's own
};

// Null unless that work is an ancestor.
inline const VectorClock* inherited_past(const Lineage* lineage, std::uint64_t work) {
  while (lineage != nullptr && lineage->parent > work) {
    lineage = lineage->older.get();
  }
  return lineage != nullptr && lineage->parent == work ? &lineage->past : nullptr;
}

}  // namespace twinptx::emulator
