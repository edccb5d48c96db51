// Reads the body of one function: its declarations, labels and instructions (PTX ISA 4.3).
#include <cassert>

#include "ptx/lexer.h"
#include "ptx/module.h"
#include "ptx/parse_operands.h"
#include "ptx/parse_variable.h"
#include "ptx/positions.h"
#include "ptx/scopes.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

constexpr std::size_t deepest_scope = 256;

// "name: .branchtargets a, b;", whose labels may be defined later.
struct BranchList {
  std::size_t label = 0;
  std::size_t scope = 0;
  std::string_view names;
};

class BodyParser {
 public:
  BodyParser(const Module& module, const Declaration& declaration)
      : lexer_(module.text, declaration.body),
        function_{.declaration = &declaration},
        positions_(module, function_.positions),
        operands_(module, function_, scopes_, lexer_) {
    for (const auto* list : {&declaration.parameters, &declaration.results}) {
      for (const auto& variable : *list) {
        declare(variable);
      }
    }
  }

  Function parse() && {
    while (!lexer_.peek().empty()) {
      parse_statement();
    }
    resolve_labels();
    return std::move(function_);
  }

 private:
  void parse_statement() {
    const auto token = lexer_.peek();
    if (token.starts_with('.')) {
      parse_directive(token);
    } else if (lexer_.accept("{")) {
      open_scope();
    } else if (lexer_.accept("}")) {
      scopes_.close();
    } else if (!lexer_.accept(";")) {
      parse_instruction_or_label();
    }
  }

  void open_scope() {
    if (scopes_.depth() == deepest_scope) {
      throw lexer_.error(fmt::format("braces nest more than {} deep", deepest_scope));
    }
    scopes_.open();
  }

  void parse_directive(std::string_view token) {
    if (lexer_.accept(".loc")) {
      positions_.read(lexer_.rest_of_line());
    } else if (token == ".file") {
      lexer_.rest_of_line();
    } else if (starts_variable(token)) {
      parse_variables();
    } else if (lexer_.accept(".pragma")) {
      function_.pragmas.push_back({trim(lexer_.statement()), function_.instructions.size()});
    } else if (is_one_of(token, {".extern", ".func"})) {
      // A prototype here says nothing that the function's definition does not.
      lexer_.statement();
    } else {
      throw lexer_.error("this directive is not known");
    }
  }

  void parse_variables() {
    const auto type = parse_variable_type(lexer_);
    for (bool more = true; more; more = lexer_.accept(",")) {
      const auto variable = parse_declarator(lexer_, type);
      if (const auto count = parse_name_count(lexer_)) {
        declare_numbered(variable, *count);
      } else if (variable.space == StateSpace::reg) {
        scopes_.declare_register(variable);
      } else {
        declare(variable);
      }
    }
    lexer_.expect(";");
  }

  void declare_numbered(const Variable& prefix, std::int64_t count) {
    if (prefix.space == StateSpace::reg) {
      scopes_.declare_registers(prefix, count);
      return;
    }
    auto& variables = function_.variables;
    const auto first = variables.size();
    add_numbered_variables(prefix, count, lexer_, variables);
    for (auto index = first; index < variables.size(); ++index) {
      scopes_.declare_variable(variables[index].name, index);
    }
  }

  void declare(const Variable& variable) {
    if (variable.space == StateSpace::reg) {
      scopes_.declare_register(variable, function_.variables.size());
    } else {
      scopes_.declare_variable(variable.name, function_.variables.size());
    }
    function_.variables.push_back(variable);
  }

  void parse_instruction_or_label() {
    std::optional<Term> guard;
    if (lexer_.accept("@")) {
      guard = operands_.parse_term();
    }
    auto spelling = lexer_.name();
    if (lexer_.accept(":")) {
      parse_label(spelling);
      return;
    }
    // Inline assembly may put blanks before a modifier.
    while (lexer_.peek().starts_with('.')) {
      spelling = {spelling.begin(), lexer_.next().end()};
    }
    Instruction instruction{
        parse_mnemonic(spelling), guard, {}, positions_.current(), positions_.is_borrowed()};
    instruction.operands = operands_.parse_all(instruction);
    function_.instructions.push_back(std::move(instruction));
    scope_of_.push_back(scopes_.current());
  }

  void parse_label(std::string_view name) {
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.statement();
      return;
    }
    if (lexer_.accept(".branchtargets")) {
      branch_lists_.push_back({function_.labels.size(), scopes_.current(), lexer_.statement()});
    }
    scopes_.declare_label(name, function_.labels.size());
    function_.labels.push_back({name, function_.instructions.size()});
  }

  [[nodiscard]] std::size_t require_label(std::string_view name, std::size_t scope) const {
    if (const auto label = scopes_.find_label(name, scope)) {
      return *label;
    }
    throw Error("PTX function {} branches to the unknown label {}", function_.declaration->name,
                name);
  }

  void resolve_labels() {
    assert(scope_of_.size() == function_.instructions.size());
    for (std::size_t at = 0; at < function_.instructions.size(); ++at) {
      auto& instruction = function_.instructions[at];
      if (instruction.is_any({Opcode::bra, Opcode::brx}) && !instruction.operands.empty()) {
        for (auto& term : instruction.operands.back().terms) {
          term.index = require_label(term.text, scope_of_[at]);
          term.kind = Term::Kind::label;
        }
      }
    }
    for (const auto& list : branch_lists_) {
      resolve_branch_list(list);
    }
  }

  void resolve_branch_list(const BranchList& list) {
    auto& branches = function_.labels[list.label].branches;
    for (Lexer names(list.names, list.names); !names.peek().empty(); names.accept(",")) {
      const auto name = names.next();
      const auto count = parse_name_count(names);
      if (!count) {
        branches.push_back(require_label(name, list.scope));
      }
      for (std::int64_t number = 0; number < count.value_or(0); ++number) {
        branches.push_back(require_label(fmt::format("{}{}", name, number), list.scope));
      }
    }
  }

  Lexer lexer_;
  Function function_;
  PositionReader positions_;
  Scopes scopes_;
  std::vector<std::size_t> scope_of_;  // by instruction
  std::vector<BranchList> branch_lists_;
  OperandParser operands_;
};

}  // namespace

Function parse_function(const Module& module, const Declaration& declaration) {
  return BodyParser(module, declaration).parse();
}

}  // namespace twinptx::ptx
