// What an instruction reads, writes and jumps to.
#pragma once

#include <optional>
#include <string_view>

#include "model/control_flow.h"
#include "model/facts.h"
#include "ptx/module.h"

namespace twinptx::ptx {

// Whether the first operand is a destination.
bool writes_first_operand(const Instruction& instruction);

template <class Visit>
void for_each_read(const Instruction& instruction, const Visit& visit) {
  // A wgmma adds to its results.
  const bool only_writes = writes_first_operand(instruction) && instruction.opcode != Opcode::wgmma;
  for (auto at = std::size_t{only_writes}; at < instruction.operands.size(); ++at) {
    for (const auto& term : instruction.operands[at].terms) {
      visit(term);
    }
  }
}

template <class Visit>
void for_each_written_register(const Instruction& instruction, const Visit& visit) {
  if (writes_first_operand(instruction)) {
    for (const auto& term : instruction.operands.front().terms) {
      if (term.kind == Term::Kind::reg) {
        visit(term.index);
      }
    }
  }
}

// Operand `index`, if it is a single term.
const Term* single_term(const Instruction& instruction, std::size_t index);
// Its value, if it is an integer constant.
std::optional<std::int64_t> constant_at(const Instruction& instruction, std::size_t operand);

// The bytes or halves of a register that a video instruction takes: ".b31" of "%r1.b31".
struct Selector {
  unsigned element_bits = 32;
  std::vector<std::uint8_t> elements;  // as written, the highest first; none for a plain register
};
// Nothing if what follows the term's dot is no selector.
std::optional<Selector> selector_of(const Term& term);

// 1 for the "y" or "g" that names a member of a vector.
std::optional<std::size_t> member_index(std::string_view name);

// The first operand in brackets.
const Operand* address_operand(const Instruction& instruction);
// A plain load or store. Atomics and asynchronous copies are neither.
std::optional<Access> memory_access(const Instruction& instruction);
// The function that a call names, or the register that holds it.
const Term* call_target(const Instruction& instruction);
// The label itself, or those of the .branchtargets list that it names, in Function::labels.
std::vector<std::size_t> branch_targets(const Function& function, const Term& label);

using Writers = std::vector<std::vector<const Instruction*>>;  // by register
Writers writers_of(const Function& function);

ControlFlow control_flow(const Function& function);

}  // namespace twinptx::ptx
