// Replaces each instruction of a function by several, and the passes that do so.
#pragma once

#include <functional>

#include "emulator/ptx/names.h"
#include "ptx/module.h"

namespace twinptx::emulator {

class Rewriter {
 public:
  Rewriter(const ptx::Module& its_module, ptx::Function& rewritten)
      : module(its_module), function(rewritten) {}

  // `replace` gets each instruction in turn, and adds those that take its place. Labels follow.
  void rewrite(const std::function<void(ptx::Instruction&)>& replace);
  void add(ptx::Instruction instruction);
  // With the guard and the position of the instruction that is being replaced. `type`, if given,
  // takes the place of that in `spelling`.
  void add(std::string_view spelling, std::vector<ptx::Operand> operands, Type type = Type::none);

  ptx::Term new_register(Type type);
  // Null unless the term is a register.
  [[nodiscard]] const ptx::Register* register_of(const ptx::Term& term) const;

  const ptx::Module& module;
  ptx::Function& function;

 private:
  ptx::Instruction replaced_;  // less its operands
};

inline ptx::Operand operand_of(const ptx::Term& term) { return {.terms = {term}}; }
inline ptx::Term constant_term(std::int64_t value) {
  return {.value = value, .text = "a constant"};
}

// Passes registers and constants to and from functions through .param variables.
void lower_register_parameters(Rewriter& rewriter);
// Gives each member of a vector register a register of its own.
void lower_vectors(Rewriter& rewriter);
// Computes "%r+4" and "array[%r]" ahead of the instruction.
void lower_operand_arithmetic(Rewriter& rewriter);

}  // namespace twinptx::emulator
