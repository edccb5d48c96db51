#include "emulator/core/cycle_detector.h"

#include "emulator/core/execution.h"
#include "support/hash.h"

namespace twinptx::emulator {
namespace {

std::uint64_t hash_bytes(const void* data, std::size_t bytes, std::uint64_t seed) {
  return hash64({static_cast<const char*>(data), bytes}, seed);
}

std::uint64_t state_hash(const ThreadBlock& block) {
  std::uint64_t hash = 0;
  for (const auto& warp : block.warps) {
    for (const auto& group : warp.groups) {
      hash = hash_combine(hash, reinterpret_cast<std::uintptr_t>(group.pc) + group.yielded);
      hash = hash_combine(hash, group.lanes);
    }
    for (const auto& activation : warp.activations) {
      hash = hash_combine(hash, reinterpret_cast<std::uintptr_t>(activation->call));
      for (const auto& [first, words] : activation->code->control_slots) {
        hash = hash_bytes(activation->frame() + first, words * sizeof(Word), hash);
      }
    }
    hash = hash_bytes(warp.stacks.data(), warp.stacks.size(), hash);
  }
  return hash;
}

}  // namespace

void CycleDetector::sample(const ThreadBlock& block, std::uint64_t now, std::uint64_t skipped) {
  if (generation != now) {
    *this = {.generation = now};
  }
  if (++samples <= skipped) {
    return;
  }
  const auto state = state_hash(block);
  repeats = state == checkpoint;
  if (std::has_single_bit(samples)) {
    checkpoint = state;
  }
}

}  // namespace twinptx::emulator
