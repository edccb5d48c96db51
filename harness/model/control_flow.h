// Basic blocks and loops of one function, PTX or SASS.
#pragma once

#include <cstddef>
#include <vector>

namespace twinptx {

// Where control can go after one instruction.
struct Jump {
  std::vector<std::size_t> targets;  // instruction indices; the count means "the end"
  bool falls_through = true;
};

struct Block {
  std::size_t first = 0;  // instructions [first, last)
  std::size_t last = 0;
  std::vector<std::size_t> successors;
  int loop_depth = 0;
  int loop = -1;  // the header block of the innermost loop
};

struct ControlFlow {
  std::vector<Block> blocks;
  std::vector<std::size_t> block_of;  // by instruction

  [[nodiscard]] const Block& block_at(std::size_t instruction) const {
    return blocks[block_of[instruction]];
  }
};

ControlFlow control_flow(const std::vector<Jump>& jumps);

}  // namespace twinptx
