// Proves that a block never ends: all that decides its branches has come back to an earlier state.
#pragma once

#include <cstdint>

namespace twinptx::emulator {

struct ThreadBlock;

struct CycleDetector {
  std::uint64_t epoch = 0;  // counts what could break a cycle from outside
  std::uint64_t samples = 0;
  std::uint64_t state = 0;
  bool repeats = false;

  // Starts afresh in a new epoch, whose first `skipped` samples cost nothing.
  void sample(const ThreadBlock& block, std::uint64_t now, std::uint64_t skipped);
  [[nodiscard]] bool repeats_in(std::uint64_t now) const { return repeats && epoch == now; }
};

}  // namespace twinptx::emulator
