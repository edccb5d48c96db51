#include "emulator/ptx/swap_guesses.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "emulator/ptx/names.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

using RegisterSet = std::set<std::size_t>;

bool is_swap(const ptx::Instruction& instruction) { return instruction.has(Modifier::cas); }

bool is_among(const ptx::Term& term, const RegisterSet& registers) {
  return term.kind == ptx::Term::Kind::reg && registers.contains(term.index);
}

bool depends_on(const ptx::Instruction& instruction, const RegisterSet& registers) {
  bool found = instruction.guard && is_among(*instruction.guard, registers);
  ptx::for_each_read(instruction,
                     [&](const ptx::Term& term) { found = found || is_among(term, registers); });
  return found;
}

// Adds the registers that are computed from these, by instructions that `passes` accepts.
template <class Passes>
RegisterSet with_dependents(const ptx::Function& function, RegisterSet registers,
                            const Passes& passes) {
  for (std::size_t known = 0; known != registers.size();) {
    known = registers.size();
    for (const auto& instruction : function.instructions) {
      if (depends_on(instruction, registers) && passes(instruction)) {
        ptx::for_each_written_register(instruction,
                                       [&](std::size_t index) { registers.insert(index); });
      }
    }
  }
  return registers;
}

// The register, and those of which it is a copy.
RegisterSet with_originals(const ptx::Function& function, std::size_t copy) {
  RegisterSet registers{copy};
  for (std::size_t known = 0; known != registers.size();) {
    known = registers.size();
    for (const auto& instruction : function.instructions) {
      const auto* const target = ptx::single_term(instruction, 0);
      const auto* const source = ptx::single_term(instruction, 1);
      if (instruction.is_any({Opcode::mov, Opcode::cvt}) && target != nullptr &&
          source != nullptr && is_among(*target, registers) &&
          source->kind == ptx::Term::Kind::reg) {
        registers.insert(source->index);
      }
    }
  }
  return registers;
}

// Those that can run after `start` on a path that does not enter `avoided`.
std::set<std::size_t> blocks_after(const ControlFlow& flow, std::size_t start,
                                   std::optional<std::size_t> avoided = std::nullopt) {
  std::set<std::size_t> reached;
  for (auto pending = flow.blocks[start].successors; !pending.empty();) {
    const auto block = pending.back();
    pending.pop_back();
    if (block != avoided && reached.insert(block).second) {
      const auto& successors = flow.blocks[block].successors;
      pending.insert(pending.end(), successors.begin(), successors.end());
    }
  }
  return reached;
}

bool is_tried_again(const ptx::Function& function, const ControlFlow& flow, std::size_t swap) {
  const auto later = blocks_after(flow, flow.block_of[swap]);
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    if (is_swap(function.instructions[at]) && later.contains(flow.block_of[at])) {
      return true;
    }
  }
  return false;
}

// Whether the branches behind the swap can lead to the store, and also past it.
bool can_skip(const ptx::Function& function, const ControlFlow& flow, std::size_t swap,
              std::size_t store) {
  const auto start = flow.block_of[swap];
  if (!blocks_after(flow, start).contains(flow.block_of[store])) {
    return false;
  }
  auto others = blocks_after(flow, start, flow.block_of[store]);
  others.insert(start);
  return std::ranges::any_of(others, [&](std::size_t index) {
    const auto& block = flow.blocks[index];
    return block.successors.empty() ||
           function.instructions[block.last - 1].is_any({Opcode::ret, Opcode::exit});
  });
}

bool stores_for_others(const ptx::Instruction& instruction) {
  return instruction.is_any({Opcode::st, Opcode::red, Opcode::atom}) && !is_swap(instruction) &&
         instruction.space != StateSpace::local && instruction.space != StateSpace::param;
}

}  // namespace

bool stores_unchecked_guess(const ptx::Function& function, const ControlFlow& flow,
                            std::size_t swap, bool is_tested) {
  const auto& instructions = function.instructions;
  const auto* const expected = ptx::single_term(instructions[swap], 2);
  assert(expected != nullptr && expected->kind == ptx::Term::Kind::reg);
  if (is_tested && is_tried_again(function, flow, swap)) {
    return false;
  }
  RegisterSet result;
  ptx::for_each_written_register(instructions[swap],
                                 [&](std::size_t index) { result.insert(index); });
  const auto checked = with_dependents(function, result, [](const auto&) { return true; });
  const auto is_unchecked = [&](const ptx::Instruction& instruction) {
    return !is_swap(instruction) && !depends_on(instruction, checked);
  };
  const auto guess =
      with_dependents(function, with_originals(function, expected->index), is_unchecked);
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    const auto& store = instructions[at];
    if (stores_for_others(store) && depends_on(store, guess) && is_unchecked(store) &&
        !(is_tested && can_skip(function, flow, swap, at))) {
      return true;
    }
  }
  return false;
}

}  // namespace twinptx::emulator
