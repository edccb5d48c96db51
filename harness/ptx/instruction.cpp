#include "ptx/instruction.h"

#include <cassert>

#include "support/text.h"

namespace twinptx::ptx {
namespace {

Space access_space(StateSpace space) {
  switch (space) {
    case StateSpace::global:
      return Space::global;
    case StateSpace::param:
      return Space::param;
    case StateSpace::shared:
      return Space::shared;
    case StateSpace::local:
      return Space::local;
    case StateSpace::constant:
      return Space::constant;
    default:
      return Space::generic;
  }
}

Jump jump_of(const Function& function, const Instruction& instruction) {
  Jump jump;
  if (class_of(instruction.opcode) != OpcodeClass::jump) {
    return jump;
  }
  jump.falls_through = instruction.guard.has_value();
  for_each_read(instruction, [&](const Term& term) {
    if (term.kind == Term::Kind::label) {
      for (const auto label : branch_targets(function, term)) {
        jump.targets.push_back(function.labels[label].instruction);
      }
    }
  });
  return jump;
}

}  // namespace

bool writes_first_operand(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].form == Operand::Form::address) {
    return false;
  }
  if (const auto role = first_operand_of(instruction.opcode); role != FirstOperand::varies) {
    return role == FirstOperand::result;
  }
  if (instruction.opcode == Opcode::call) {
    return instruction.operands[0].form == Operand::Form::list;
  }
  if (instruction.opcode == Opcode::tcgen05) {
    return !instruction.has(Modifier::dealloc);
  }
  assert(class_of(instruction.opcode) == OpcodeClass::barrier);
  return instruction.has(Modifier::red);
}

const Term* single_term(const Instruction& instruction, std::size_t index) {
  const auto& operands = instruction.operands;
  if (index >= operands.size() || operands[index].form != Operand::Form::single) {
    return nullptr;
  }
  assert(!operands[index].terms.empty());
  return &operands[index].terms.front();
}

std::optional<std::int64_t> constant_at(const Instruction& instruction, std::size_t operand) {
  const auto* term = single_term(instruction, operand);
  if (term == nullptr || term->kind != Term::Kind::integer) {
    return std::nullopt;
  }
  return term->value;
}

std::optional<Selector> selector_of(const Term& term) {
  const auto text = after(term.text, ".");
  if (text.empty()) {
    return Selector{};
  }
  if (text.size() < 2 || (text[0] != 'b' && text[0] != 'h')) {
    return std::nullopt;
  }
  Selector selector{.element_bits = text[0] == 'b' ? 8U : 16U};
  for (const char digit : text.substr(1)) {
    if (!is_digit(digit)) {
      return std::nullopt;
    }
    selector.elements.push_back(static_cast<std::uint8_t>(digit - '0'));
  }
  return selector;
}

std::optional<std::size_t> member_index(std::string_view name) {
  const auto at = std::string_view("xyzwrgba").find(name);
  if (name.size() != 1 || at == std::string_view::npos) {
    return std::nullopt;
  }
  return at % 4;
}

const Operand* address_operand(const Instruction& instruction) {
  for (const auto& operand : instruction.operands) {
    if (operand.form == Operand::Form::address) {
      return &operand;
    }
  }
  return nullptr;
}

std::optional<Access> memory_access(const Instruction& instruction) {
  if (!instruction.is_any({Opcode::ld, Opcode::st, Opcode::ldu}) ||
      address_operand(instruction) == nullptr) {
    return std::nullopt;
  }
  const int element_bytes = std::max(type_bytes(instruction.last_type()), 1);
  return Access{.space = access_space(instruction.space),
                .is_store = instruction.opcode == Opcode::st,
                .bits = 8 * element_bytes * instruction.vector_width};
}

const Term* call_target(const Instruction& instruction) {
  if (instruction.opcode != Opcode::call) {
    return nullptr;
  }
  return single_term(instruction, writes_first_operand(instruction) ? 1 : 0);
}

std::vector<std::size_t> branch_targets(const Function& function, const Term& label) {
  assert(label.kind == Term::Kind::label);
  const auto& list = function.labels[label.index].branches;
  if (list.empty()) {
    return {label.index};
  }
  return list;
}

Writers writers_of(const Function& function) {
  Writers writers(function.registers.size());
  for (const auto& instruction : function.instructions) {
    for_each_written_register(instruction,
                              [&](std::size_t index) { writers[index].push_back(&instruction); });
  }
  return writers;
}

ControlFlow control_flow(const Function& function) {
  std::vector<Jump> jumps;
  jumps.reserve(function.instructions.size());
  for (const auto& instruction : function.instructions) {
    jumps.push_back(jump_of(function, instruction));
  }
  return twinptx::control_flow(jumps);
}

}  // namespace twinptx::ptx
