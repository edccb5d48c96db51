// What a listener keeps for each resident block. Events come in long runs from one block.
#pragma once

#include <unordered_map>

#include "emulator/core/execution.h"

namespace twinptx::emulator {

template <class State>
class BlockStates {
 public:
  State& of(const ThreadBlock& block) {
    if (&block != latest_block_) {
      latest_block_ = &block;
      latest_ = &states_[&block];
    }
    return *latest_;
  }

  void clear() {
    states_.clear();
    latest_block_ = nullptr;
  }

 private:
  std::unordered_map<const ThreadBlock*, State> states_;
  const ThreadBlock* latest_block_ = nullptr;
  State* latest_ = nullptr;
};

}  // namespace twinptx::emulator
