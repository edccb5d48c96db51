#include "emulator/flow_analysis.h"

#include <algorithm>

#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

struct Visit {
  std::size_t block;
  std::size_t parent;
};

std::vector<Visit> reverse_postorder(const ControlFlow& flow) {
  std::vector<Visit> order;
  std::vector<bool> seen(flow.blocks.size());
  std::vector<std::pair<Visit, std::vector<std::size_t>>> path;
  const auto enter = [&](std::size_t block, std::size_t parent) {
    seen[block] = true;
    path.emplace_back(Visit{block, parent}, flow.blocks[block].successors);
    std::ranges::sort(path.back().second);
  };
  for (enter(0, 0); !path.empty();) {
    auto& [visit, successors] = path.back();
    if (successors.empty()) {
      order.push_back(visit);
      path.pop_back();
      continue;
    }
    const auto next = successors.back();
    successors.pop_back();
    if (!seen[next]) {
      enter(next, visit.block);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

std::vector<std::size_t> reconvergent_order(const ControlFlow& flow) {
  if (flow.blocks.empty()) {
    return {};
  }
  // A block's key is the ranks of the headers of its loops, outermost first, and then its own.
  std::vector<std::vector<std::size_t>> keys(flow.blocks.size());
  std::vector<std::size_t> order;
  for (const auto& [block, parent] : reverse_postorder(flow)) {
    const bool is_header = std::cmp_equal(flow.blocks[block].loop, block);
    const auto outer_loops = static_cast<std::size_t>(flow.blocks[block].loop_depth) - is_header;
    auto key = keys[parent];
    key.resize(std::min(key.size(), outer_loops));
    key.push_back(order.size());
    keys[block] = std::move(key);
    order.push_back(block);
  }
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  return order;
}

std::vector<bool> tested_registers(const ptx::Function& function) {
  std::vector<std::vector<const ptx::Instruction*>> writers(function.registers.size());
  std::vector<std::size_t> pending;
  const auto add = [&](const ptx::Term& term) {
    if (term.kind == ptx::Term::Kind::reg) {
      pending.push_back(term.index);
    }
  };
  for (const auto& instruction : function.instructions) {
    ptx::for_each_written_register(
        instruction, [&](std::size_t index) { writers[index].push_back(&instruction); });
    if (instruction.guard) {
      add(*instruction.guard);
    }
    if (instruction.opcode.starts_with("st.param") || instruction.opcode.starts_with("bar")) {
      ptx::for_each_read(instruction, add);
    }
  }
  std::vector<bool> tested(function.registers.size());
  while (!pending.empty()) {
    const auto index = pending.back();
    pending.pop_back();
    if (!tested[index]) {
      tested[index] = true;
      for (const auto* writer : writers[index]) {
        ptx::for_each_read(*writer, add);
      }
    }
  }
  return tested;
}

}  // namespace twinptx::emulator
