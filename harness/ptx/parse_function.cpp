// Reads the body of one function: its declarations, labels and instructions (PTX ISA 4.3).
#include <cassert>

#include "ptx/constant.h"
#include "ptx/lexer.h"
#include "ptx/module.h"
#include "ptx/parse_variable.h"
#include "ptx/positions.h"
#include "ptx/scopes.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

using Kind = Term::Kind;
using Form = Operand::Form;

constexpr std::size_t deepest_scope = 256;

// "name: .branchtargets a, b;", whose labels may be defined later.
struct BranchList {
  std::size_t label = 0;
  std::size_t scope = 0;
  std::string_view names;
};

// "%tid.x". A component that the register cannot have makes it unknown.
Term special_term(std::string_view word) {
  const auto axis = std::string_view("xyz").find(after(word, "."));
  if (axis == std::string_view::npos) {
    return {.kind = Kind::special};
  }
  return {.kind = Kind::special,
          .special = find_special_register(before(word, ".")),
          .axis = static_cast<std::uint8_t>(axis)};
}

Term undeclared_term(std::string_view word) {
  if (word.starts_with('%') || word == "WARP_SZ") {
    return special_term(word);
  }
  return {.kind = word == "_" ? Kind::sink : Kind::symbol};
}

class BodyParser {
 public:
  BodyParser(const Module& module, const Declaration& declaration)
      : lexer_(module.text, declaration.body),
        function_{.declaration = &declaration},
        positions_(module, function_.positions) {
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
    } else if (is_state_space(token)) {
      parse_variables();
    } else if (token == ".pragma") {
      lexer_.statement();
    } else {
      throw lexer_.error("this directive is not known");
    }
  }

  void parse_variables() {
    const auto type = parse_variable_type(lexer_);
    for (bool more = true; more; more = lexer_.accept(",")) {
      const auto variable = parse_declarator(lexer_, type);
      if (lexer_.accept("<")) {
        scopes_.declare_registers(variable, lexer_.integer());
        lexer_.expect(">");
      } else if (variable.space == StateSpace::reg) {
        scopes_.declare_register(variable);
      } else {
        declare(variable);
      }
    }
    lexer_.expect(";");
  }

  void declare(const Variable& variable) {
    if (variable.space == StateSpace::reg) {
      scopes_.declare_register(variable);
    } else {
      scopes_.declare_variable(variable.name, function_.variables.size());
    }
    function_.variables.push_back(variable);
  }

  void parse_instruction_or_label() {
    std::optional<Term> guard;
    if (lexer_.accept("@")) {
      guard = parse_term();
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
    instruction.operands = parse_operands(instruction.opcode == Opcode::call);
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

  // They are gathered apart, so that an instruction makes one allocation of just the right size.
  std::vector<Operand> parse_operands(bool of_call) {
    gathered_operands_.clear();
    for (bool more = lexer_.peek() != ";"; more; more = lexer_.accept(",")) {
      gathered_operands_.push_back(parse_operand(of_call));
    }
    lexer_.expect(";");
    return {std::move_iterator(gathered_operands_.begin()),
            std::move_iterator(gathered_operands_.end())};
  }

  Operand parse_operand(bool of_call) {
    Operand operand;
    if (lexer_.accept("[")) {
      parse_address(operand);
    } else if (lexer_.accept("{")) {
      parse_terms(operand, Form::vector, "}");
    } else if (of_call && lexer_.accept("(")) {
      parse_terms(operand, Form::list, ")");
    } else {
      operand.terms.push_back(parse_term());
      operand.offset = parse_offset();
    }
    if (lexer_.accept("|")) {
      if (operand.form == Form::single) {
        operand.form = Form::pair;
      }
      operand.terms.push_back(parse_term());
    }
    return operand;
  }

  void parse_address(Operand& operand) {
    operand.terms.push_back(parse_term());
    operand.offset = parse_offset();
    while (lexer_.accept(",")) {
      if (lexer_.accept("{")) {
        parse_terms(operand, Form::address, "}");
      } else {
        operand.terms.push_back(parse_term());
      }
    }
    operand.form = Form::address;
    lexer_.expect("]");
    lexer_.accept(".unified");
  }

  void parse_terms(Operand& operand, Form form, std::string_view closer) {
    operand.form = form;
    for (bool more = lexer_.peek() != closer; more; more = lexer_.accept(",")) {
      operand.terms.push_back(parse_term());
    }
    lexer_.expect(closer);
  }

  // "+4", "+-8" or "-2*4".
  std::int64_t parse_offset() {
    if (!is_one_of(lexer_.peek(), {"+", "-"})) {
      return 0;
    }
    return parse_integer_expression(lexer_);
  }

  Term parse_term() {
    if (starts_constant(lexer_)) {
      return parse_constant(lexer_);
    }
    const auto first = lexer_.peek();
    const bool minus = lexer_.accept("-");
    const bool negated = lexer_.accept("!");
    const auto word = lexer_.peek();
    if (!is_name(word)) {
      throw lexer_.error("expected an operand");
    }
    auto term = resolve(lexer_.next());
    term.negated = negated;
    term.minus = minus;
    term.text = word;
    if (minus) {
      term.text = {first.begin(), word.end()};
    }
    return term;
  }

  // "%r1.b0" selects a part of %r1.
  Term resolve(std::string_view word) {
    if (const auto term = scopes_.find_operand(before(word, "."), function_.registers)) {
      return *term;
    }
    return undeclared_term(word);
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
          term.kind = Kind::label;
        }
      }
    }
    for (const auto& [label, scope, names] : branch_lists_) {
      for (Lexer list(names, names); !list.peek().empty(); list.accept(",")) {
        function_.labels[label].branches.push_back(require_label(list.next(), scope));
      }
    }
  }

  Lexer lexer_;
  Function function_;
  PositionReader positions_;
  Scopes scopes_;
  std::vector<std::size_t> scope_of_;  // by instruction
  std::vector<BranchList> branch_lists_;
  std::vector<Operand> gathered_operands_;
};

}  // namespace

Function parse_function(const Module& module, const Declaration& declaration) {
  return BodyParser(module, declaration).parse();
}

}  // namespace twinptx::ptx
