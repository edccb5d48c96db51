// A vector clock over the threads of a grid: for each, the time before which its accesses are known
// to have happened.
//
// It is a persistent radix trie, whose copies share their nodes. A lock or counter that passes
// through n threads therefore costs n log n, where flat clocks would cost n squared.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "emulator/core/rows.h"

namespace twinptx::emulator {

// Counts the synchronisations within one block, from 1.
using Time = std::uint32_t;
using LaneTimes = std::array<Time, warp_size>;

// Stands for the keys that agree with `key` above their last `height` digits. A node with one child
// is left out, so a clock that knows of one warp is one node.
struct ClockNode {
  std::uint64_t key = 0;
  unsigned height = 0;
};

class VectorClock {
 public:
  // In place of a warp's index: all warps of the block.
  static constexpr unsigned every_warp = 32;

  VectorClock() = default;
  // Knows of one warp.
  VectorClock(std::uint64_t block, unsigned warp, const LaneTimes& times);

  explicit operator bool() const { return root_ != nullptr; }
  bool operator==(const VectorClock&) const = default;
  void join(const VectorClock& other) {
    if (other && other.root_ != root_) {
      merge(other);
    }
  }
  [[nodiscard]] Time time_of(std::uint64_t block, unsigned warp, unsigned lane) const;

  // Of all clocks in the process.
  static std::uint64_t total_bytes();

 private:
  void merge(const VectorClock& other);

  std::shared_ptr<const ClockNode> root_;
};

}  // namespace twinptx::emulator
