#include "emulator/ptx/plain_forms/plain_forms.h"

#include <utility>

#include "emulator/ptx/plain_forms/rewriter.h"

namespace twinptx::emulator {

void Rewriter::rewrite(const std::function<void(ptx::Instruction&)>& replace) {
  auto old = std::exchange(function.instructions, {});
  function.instructions.reserve(old.size());
  std::vector<std::size_t> new_index;
  new_index.reserve(old.size() + 1);
  for (auto& instruction : old) {
    new_index.push_back(function.instructions.size());
    replaced_.guard = instruction.guard;
    replaced_.position = instruction.position;
    replace(instruction);
  }
  new_index.push_back(function.instructions.size());
  for (auto& label : function.labels) {
    label.instruction = new_index[label.instruction];
  }
  replaced_ = {};
}

void Rewriter::add(ptx::Instruction instruction) {
  function.instructions.push_back(std::move(instruction));
}

void Rewriter::add(std::string_view spelling, std::vector<ptx::Operand> operands, Type type) {
  auto mnemonic = ptx::parse_mnemonic(spelling);
  if (type != Type::none) {
    mnemonic.types = {type};
    mnemonic.type_count = 1;
  }
  add({mnemonic, replaced_.guard, std::move(operands), replaced_.position});
}

ptx::Term Rewriter::new_register(Type type) {
  constexpr std::string_view name = "an operand";
  function.registers.push_back({name, type});
  return {.kind = ptx::Term::Kind::reg, .index = function.registers.size() - 1, .text = name};
}

const ptx::Register* Rewriter::register_of(const ptx::Term& term) const {
  return term.kind == ptx::Term::Kind::reg ? &function.registers[term.index] : nullptr;
}

// The first pass makes loads and stores of whole vectors, which the second takes apart.
void lower_to_plain_forms(const ptx::Module& module, ptx::Function& function) {
  Rewriter rewriter(module, function);
  lower_register_parameters(rewriter);
  lower_vectors(rewriter);
  lower_operand_arithmetic(rewriter);
}

}  // namespace twinptx::emulator
