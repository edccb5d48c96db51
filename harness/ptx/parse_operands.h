// Reads the operands of instructions (PTX ISA chapter 6).
#pragma once

#include <vector>

#include "ptx/lexer.h"
#include "ptx/module.h"
#include "ptx/scopes.h"

namespace twinptx::ptx {

class OperandParser {
 public:
  // A register is added to `function` at its first mention.
  OperandParser(const Module& module, Function& function, Scopes& scopes, Lexer& lexer)
      : module_(module), function_(function), scopes_(scopes), lexer_(lexer) {}

  // Through the ';'.
  std::vector<Operand> parse_all(const Mnemonic& mnemonic);
  Term parse_term();

 private:
  Operand parse_operand(const Mnemonic& mnemonic);
  void parse_single(Operand& operand, const Mnemonic& mnemonic);
  void parse_array_index(Operand& operand);
  void parse_address(Operand& operand);
  void parse_terms(Operand& operand, Operand::Form form, std::string_view closer);
  std::int64_t parse_offset();
  Term resolve(std::string_view word);

  const Module& module_;
  Function& function_;
  Scopes& scopes_;
  Lexer& lexer_;
  std::vector<Operand> gathered_operands_;
};

}  // namespace twinptx::ptx
