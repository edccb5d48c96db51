// Which instructions read the result of which, as far as ptxas's fusing depends on it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ptx/module.h"

namespace twinptx::emulator::operations {

struct ValueFlow {
  struct Use {
    std::size_t instruction = 0;
    std::size_t operand = 0;
  };
  struct Result {
    std::vector<Use> uses;  // each is reached by this result and by no other
    bool escapes = false;   // there may be more uses
    // Instructions share this if ptxas keeps them in one basic block.
    std::size_t region = 0;
  };

  std::vector<Result> results;  // by instruction
  // By register: the instruction that writes it, if there is just one and it has no guard.
  std::vector<std::optional<std::size_t>> only_writer;
};

ValueFlow value_flow(const ptx::Function& function);

}  // namespace twinptx::emulator::operations
