#include "ptx/instruction.h"

#include <array>

#include "ptx/lexer.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

Space access_space(const Instruction& instruction) {
  constexpr std::array<std::pair<std::string_view, Space>, 5> spaces{{
      {".global", Space::global},
      {".param", Space::param},
      {".shared", Space::shared},
      {".local", Space::local},
      {".const", Space::constant},
  }};
  for (const auto& [modifier, space] : spaces) {
    if (has_modifier(instruction, modifier)) {
      return space;
    }
  }
  return Space::generic;
}

Jump jump_of(const Function& function, const Instruction& instruction) {
  const auto base = base_opcode(instruction);
  Jump jump;
  if (!is_one_of(base, {"bra", "brx", "ret", "exit", "trap"})) {
    return jump;
  }
  jump.falls_through = instruction.guard.has_value();
  for_each_read(instruction, [&](const Term& term) {
    if (term.kind == Term::Kind::label) {
      const auto& list = function.labels[term.index].branches;
      for (const auto label : list.empty() ? std::vector{term.index} : list) {
        jump.targets.push_back(function.labels[label].instruction);
      }
    }
  });
  return jump;
}

}  // namespace

std::string_view base_opcode(const Instruction& instruction) {
  const auto opcode = instruction.opcode;
  return {opcode.begin(), std::ranges::find_if_not(opcode, is_word)};
}

bool has_modifier(const Instruction& instruction, std::string_view modifier) {
  const auto opcode = instruction.opcode;
  for (auto at = opcode.find(modifier); at != std::string_view::npos;
       at = opcode.find(modifier, at + 1)) {
    if (const auto end = at + modifier.size(); end == opcode.size() || !is_word(opcode[end])) {
      return true;
    }
  }
  return false;
}

std::string_view last_modifier(const Instruction& instruction) {
  const auto dot = instruction.opcode.rfind('.');
  return dot == std::string_view::npos ? "" : instruction.opcode.substr(dot);
}

bool writes_first_operand(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].form == Operand::Form::address) {
    return false;
  }
  const auto base = base_opcode(instruction);
  if (base == "call") {
    return instruction.operands[0].form == Operand::Form::list;
  }
  if (base == "bar" || base == "barrier") {
    return has_modifier(instruction, ".red");
  }
  return !is_one_of(base, {"bra", "brx", "nanosleep", "stackrestore"}) &&
         !instruction.opcode.starts_with("tcgen05.dealloc");
}

const Term* single_term(const Instruction& instruction, std::size_t index) {
  const auto& operands = instruction.operands;
  const bool single = index < operands.size() && operands[index].form == Operand::Form::single;
  return single ? operands[index].terms.data() : nullptr;
}

const Operand* address_operand(const Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, Operand::Form::address, &Operand::form);
  return found == instruction.operands.end() ? nullptr : &*found;
}

std::optional<Access> memory_access(const Instruction& instruction) {
  const auto base = base_opcode(instruction);
  if (!is_one_of(base, {"ld", "st", "ldu"}) || address_operand(instruction) == nullptr) {
    return std::nullopt;
  }
  int bits = 8;
  for (auto rest = instruction.opcode.substr(base.size()); !rest.empty();) {
    const auto modifier = rest.substr(0, rest.find('.', 1));
    rest.remove_prefix(modifier.size());
    const auto word = trim(modifier);
    const int factor = is_one_of(word, {".v2", ".v4", ".v8"}) ? word[2] - '0' : type_bytes(word);
    bits = std::min(bits * std::max(factor, 1), 4096);
  }
  return Access{access_space(instruction), base == "st", bits};
}

const Term* call_target(const Instruction& instruction) {
  return base_opcode(instruction) == "call"
             ? single_term(instruction, writes_first_operand(instruction) ? 1 : 0)
             : nullptr;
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
