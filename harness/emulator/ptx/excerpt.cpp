// The instructions that lead to one, for a person to read.

#include <set>

#include "emulator/ptx/loader.h"
#include "emulator/ptx/plain_forms/plain_forms.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

// On one line. An instruction that was lowered from another has no text but its opcode.
std::string text_of(const ptx::Instruction& instruction, std::string_view module) {
  std::string text;
  if (const auto& guard = instruction.guard) {
    text = fmt::format("@{}{} ", guard->negated ? "!" : "", guard->text);
  }
  const auto offset = reinterpret_cast<std::uintptr_t>(instruction.spelling.data()) -
                      reinterpret_cast<std::uintptr_t>(module.data());
  for (const char next :
       offset < module.size() ? before(module.substr(offset), ";") : instruction.spelling) {
    if (!is_space(next) || !text.ends_with(' ')) {
      text += is_space(next) ? ' ' : next;
    }
  }
  return text;
}

bool takes_carry(const ptx::Instruction& instruction) {
  return instruction.is_any({Opcode::addc, Opcode::subc, Opcode::madc});
}

// Addresses are left out, since what matters is the value.
void add_sources(const ptx::Instruction& instruction, std::set<std::size_t>& registers) {
  const std::size_t first = ptx::writes_first_operand(instruction) ? 1 : 0;
  for (const auto& operand :
       std::span(instruction.operands).subspan(std::min(first, instruction.operands.size()))) {
    for (const auto& term : operand.terms) {
      if (term.kind == ptx::Term::Kind::reg && operand.form != ptx::Operand::Form::address) {
        registers.insert(term.index);
      }
    }
  }
  if (instruction.guard) {
    registers.insert(instruction.guard->index);
  }
}

}  // namespace

// Going back through the text from a store, those that write what it stores.
std::vector<std::string> LoadedFunction::excerpt(std::uint32_t instruction) const {
  auto function = ptx::parse_function(module->syntax, *declaration);
  lower_to_plain_forms(module->syntax, function);
  const auto& instructions = function.instructions;
  std::vector<std::string> lines{text_of(instructions.at(instruction), module->text)};
  std::set<std::size_t> wanted;
  add_sources(instructions[instruction], wanted);
  bool wants_carry = false;
  for (auto at = instruction; at-- > 0 && lines.size() < most_excerpt_lines;) {
    const auto& earlier = instructions[at];
    bool leads_there = earlier.has(Modifier::cc) && std::exchange(wants_carry, false);
    ptx::for_each_written_register(earlier, [&](std::size_t index) {
      leads_there = (earlier.guard ? wanted.count(index) : wanted.erase(index)) > 0 || leads_there;
    });
    if (leads_there) {
      add_sources(earlier, wanted);
      wants_carry = wants_carry || takes_carry(earlier);
      lines.push_back(text_of(earlier, module->text));
    }
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace twinptx::emulator
