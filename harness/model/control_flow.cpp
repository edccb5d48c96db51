#include "model/control_flow.h"

#include <cassert>
#include <numeric>
#include <ranges>
#include <utility>

#include "support/text.h"

namespace twinptx {
namespace {

ControlFlow split_into_blocks(const std::vector<Jump>& jumps) {
  std::vector<bool> is_leader(jumps.size() + 1);
  is_leader[0] = true;
  for (std::size_t at = 0; at < jumps.size(); ++at) {
    for (const auto target : jumps[at].targets) {
      assert(target <= jumps.size());
      is_leader[target] = true;
    }
    if (!jumps[at].targets.empty() || !jumps[at].falls_through) {
      is_leader[at + 1] = true;
    }
  }
  ControlFlow flow;
  for (std::size_t at = 0; at < jumps.size(); ++at) {
    if (is_leader[at]) {
      flow.blocks.push_back({.first = at});
    }
    flow.blocks.back().last = at + 1;
    flow.block_of.push_back(flow.blocks.size() - 1);
  }
  return flow;
}

void link_blocks(ControlFlow& flow, const std::vector<Jump>& jumps) {
  for (auto& block : flow.blocks) {
    auto targets = jumps[block.last - 1].targets;
    if (jumps[block.last - 1].falls_through) {
      targets.push_back(block.last);
    }
    for (const auto target : targets) {
      if (target < jumps.size()) {
        block.successors.push_back(flow.block_of[target]);
      }
    }
  }
}

// A depth-first walk: b descends from a if b's visit lies within a's.
struct Walk {
  std::vector<std::size_t> preorder;
  std::vector<std::pair<int, int>> visit;  // the times of discovery and of finishing; 0 is not yet
  std::vector<std::vector<std::size_t>> predecessors;
  int clock = 0;

  [[nodiscard]] bool descends(std::size_t block, std::size_t ancestor) const {
    return visit[ancestor].first <= visit[block].first &&
           visit[block].second <= visit[ancestor].second;
  }
};

void walk_from(std::size_t root, const std::vector<Block>& blocks, Walk& walk) {
  std::vector<std::pair<std::size_t, std::size_t>> path;
  const auto enter = [&](std::size_t block) {
    if (walk.visit[block].first == 0) {
      walk.visit[block].first = ++walk.clock;
      walk.preorder.push_back(block);
      path.emplace_back(block, 0);
    }
  };
  enter(root);
  while (!path.empty()) {
    auto& [block, next] = path.back();
    if (next == blocks[block].successors.size()) {
      walk.visit[block].second = ++walk.clock;
      path.pop_back();
      continue;
    }
    const auto successor = blocks[block].successors[next++];
    walk.predecessors[successor].push_back(block);
    enter(successor);
  }
}

// From the entry, then from each block that it does not reach: in SASS, callees follow the kernel.
Walk walk_blocks(const std::vector<Block>& blocks) {
  Walk walk{.visit = std::vector(blocks.size(), std::pair(0, 0))};
  walk.predecessors.resize(blocks.size());
  for (std::size_t root = 0; root < blocks.size(); ++root) {
    walk_from(root, blocks, walk);
  }
  return walk;
}

// The header of the outermost loop found so far around `block`, or else the block itself.
std::size_t outermost(std::vector<std::size_t>& merged_into, std::size_t block) {
  while (merged_into[block] != block) {
    merged_into[block] = merged_into[merged_into[block]];  // path halving
    block = merged_into[block];
  }
  return block;
}

// A loop is its header and the header's descendants that can reach it. Inner loops are found first
// and merged into their headers (Havlak's method), so the time does not grow with their depth.
// Marks each header as its own loop, and returns for each block the next header around it.
std::vector<std::optional<std::size_t>> find_loops(Walk& walk, std::vector<Block>& blocks) {
  std::vector<std::optional<std::size_t>> around(blocks.size());
  std::vector<std::size_t> merged_into(blocks.size());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  for (const auto header : std::views::reverse(walk.preorder)) {
    auto pending = std::exchange(walk.predecessors[header], {});
    while (!pending.empty()) {
      const auto block = outermost(merged_into, pending.back());
      pending.pop_back();
      if (!walk.descends(block, header)) {
        walk.predecessors[header].push_back(block);
        continue;
      }
      blocks[header].loop = static_cast<int>(header);
      if (block != header) {
        around[block] = header;
        merged_into[block] = header;
        append(pending, walk.predecessors[block]);
      }
    }
  }
  return around;
}

void mark_loops(std::vector<Block>& blocks) {
  auto walk = walk_blocks(blocks);
  const auto around = find_loops(walk, blocks);
  for (const auto index : walk.preorder) {
    auto& block = blocks[index];
    const auto enclosing = around[index];
    if (enclosing) {
      block.loop_depth = blocks[*enclosing].loop_depth;  // preorder has visited it already
    }
    const bool is_header = block.loop >= 0;
    if (is_header) {
      ++block.loop_depth;
    } else if (enclosing) {
      block.loop = static_cast<int>(*enclosing);
    }
  }
}

}  // namespace

ControlFlow control_flow(const std::vector<Jump>& jumps) {
  auto flow = split_into_blocks(jumps);
  link_blocks(flow, jumps);
  mark_loops(flow.blocks);
  return flow;
}

}  // namespace twinptx
