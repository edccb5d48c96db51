// Proves that a block never ends: all that decides its branches has come back to an earlier state.
//
// This is Brent's cycle detection, on hashes of the program counters, the stacks and the registers
// that can reach a branch. Each sample is compared with the one taken at the last power of two.
#pragma once

#include <cstdint>

namespace twinptx::emulator {

struct ThreadBlock;

struct CycleDetector {
  std::uint64_t generation = 0;  // counts what could break a cycle from outside
  std::uint64_t samples = 0;
  std::uint64_t checkpoint = 0;  // a hash
  bool repeats = false;

  // Starts afresh in a new generation, whose first `skipped` samples cost nothing.
  void sample(const ThreadBlock& block, std::uint64_t now, std::uint64_t skipped);
  [[nodiscard]] bool repeats_in(std::uint64_t now) const { return repeats && generation == now; }
};

}  // namespace twinptx::emulator
