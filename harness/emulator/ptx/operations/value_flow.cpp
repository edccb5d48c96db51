#include "emulator/ptx/operations/value_flow.h"

#include <unordered_map>

#include "emulator/ptx/names.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::operations {
namespace {

// A call, or an instruction that ptxas turns into a fast path and a call of a slow one.
bool splits_block(const ptx::Instruction& instruction) {
  if (!instruction.is_any({Opcode::div, Opcode::rem, Opcode::rcp, Opcode::sqrt, Opcode::rsqrt})) {
    return instruction.opcode == Opcode::call;
  }
  const auto type = instruction.last_type();
  if (type == Type::f32) {
    return !instruction.has(Modifier::approx) && !instruction.has(Modifier::full);
  }
  return element_bits(type) == 64 && !instruction.has(Modifier::ftz);
}

// ptxas joins a block to its only predecessor if that has no other successor.
void number_regions(const ptx::Function& function, const ControlFlow& graph, ValueFlow& flow) {
  std::vector<std::size_t> predecessors(graph.blocks.size());
  for (const auto& block : graph.blocks) {
    for (const auto successor : block.successors) {
      ++predecessors[successor];
    }
  }
  std::vector<std::size_t> inherited(graph.blocks.size());
  std::size_t regions = 0;
  for (std::size_t index = 0; index < graph.blocks.size(); ++index) {
    const auto& block = graph.blocks[index];
    auto region = inherited[index];
    if (region == 0) {
      region = ++regions;
    }
    for (auto at = block.first; at < block.last; ++at) {
      flow.results[at].region = region;
      if (splits_block(function.instructions[at])) {
        region = ++regions;
      }
    }
    if (block.successors.size() == 1 && predecessors[block.successors[0]] == 1 &&
        block.last > block.first && !function.instructions[block.last - 1].guard) {
      inherited[block.successors[0]] = region;
    }
  }
}

void find_only_writers(const ptx::Function& function, ValueFlow& flow) {
  std::vector<bool> written(function.registers.size());
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    const auto& instruction = function.instructions[at];
    ptx::for_each_written_register(instruction, [&](std::size_t reg) {
      flow.only_writer[reg] = at;
      if (written[reg] || instruction.guard) {
        flow.only_writer[reg].reset();
      }
      written[reg] = true;
    });
  }
}

// A register with several writers is followed only within a block.
class UseFinder {
 public:
  UseFinder(const ptx::Function& function, ValueFlow& flow)
      : function_(function), flow_(flow), live_into_a_block_(function.registers.size()) {}

  void walk(const Block& block) {
    latest_ = decltype(latest_)();  // clear() would keep, and wipe, the largest table so far
    for (auto at = block.first; at < block.last; ++at) {
      read(at);
      write(at);
    }
    last_writes_.insert(last_writes_.end(), latest_.begin(), latest_.end());
  }

  void finish() {
    for (const auto& [reg, writer] : last_writes_) {
      flow_.results[writer].escapes |= live_into_a_block_[reg];
    }
  }

 private:
  std::optional<std::size_t> writer_of(std::size_t reg) {
    if (const auto found = latest_.find(reg); found != latest_.end()) {
      return found->second;
    }
    live_into_a_block_[reg] = !flow_.only_writer[reg];
    return flow_.only_writer[reg];
  }

  void read(std::size_t at) {
    const auto& instruction = function_.instructions[at];
    for (std::size_t operand = ptx::writes_first_operand(instruction);
         operand < instruction.operands.size(); ++operand) {
      for (const auto& term : instruction.operands[operand].terms) {
        if (term.kind != ptx::Term::Kind::reg) {
          continue;
        }
        if (const auto writer = writer_of(term.index)) {
          flow_.results[*writer].uses.push_back({at, operand});
        }
      }
    }
  }

  void write(std::size_t at) {
    const auto& instruction = function_.instructions[at];
    ptx::for_each_written_register(instruction, [&](std::size_t reg) {
      if (instruction.guard) {
        flow_.results[at].escapes = true;
        if (const auto earlier = writer_of(reg)) {
          flow_.results[*earlier].escapes = true;
        }
      }
      latest_[reg] = at;
    });
  }

  const ptx::Function& function_;
  ValueFlow& flow_;
  std::vector<bool> live_into_a_block_;
  std::unordered_map<std::size_t, std::size_t> latest_;  // by register, in this block
  std::vector<std::pair<std::size_t, std::size_t>> last_writes_;
};

}  // namespace

ValueFlow value_flow(const ptx::Function& function) {
  ValueFlow flow;
  flow.results.resize(function.instructions.size());
  flow.only_writer.resize(function.registers.size());
  const auto graph = ptx::control_flow(function);
  number_regions(function, graph, flow);
  find_only_writers(function, flow);
  UseFinder finder(function, flow);
  for (const auto& block : graph.blocks) {
    finder.walk(block);
  }
  finder.finish();
  return flow;
}

}  // namespace twinptx::emulator::operations
