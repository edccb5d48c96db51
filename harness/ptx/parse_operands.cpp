#include "ptx/parse_operands.h"

#include "ptx/constant.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

using Kind = Term::Kind;
using Form = Operand::Form;

// "%tid.x". A component that the register cannot have makes it unknown.
Term special_term(std::string_view word) {
  const auto member = after(word, ".");
  const auto axis = member.empty() ? 0 : member_index(member).value_or(3);
  if (axis > 2) {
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

}  // namespace

// They are gathered apart, so that an instruction makes one allocation of just the right size.
std::vector<Operand> OperandParser::parse_all(const Mnemonic& mnemonic) {
  gathered_operands_.clear();
  for (bool more = lexer_.peek() != ";"; more; more = lexer_.accept(",")) {
    gathered_operands_.push_back(parse_operand(mnemonic));
  }
  lexer_.expect(";");
  return {std::move_iterator(gathered_operands_.begin()),
          std::move_iterator(gathered_operands_.end())};
}

Operand OperandParser::parse_operand(const Mnemonic& mnemonic) {
  Operand operand;
  if (lexer_.accept("[")) {
    parse_address(operand);
  } else if (lexer_.accept("{")) {
    parse_terms(operand, Form::vector, "}");
  } else if (mnemonic.opcode == Opcode::call && lexer_.accept("(")) {
    parse_terms(operand, Form::list, ")");
  } else {
    parse_single(operand, mnemonic);
  }
  if (lexer_.accept("|")) {
    if (operand.form == Form::single) {
      operand.form = Form::pair;
    }
    operand.terms.push_back(parse_term());
  }
  return operand;
}

void OperandParser::parse_single(Operand& operand, const Mnemonic& mnemonic) {
  // An expression that starts with WARP_SZ keeps that name, with the rest as its offset.
  if (lexer_.peek() == "WARP_SZ") {
    auto expression = lexer_;
    operand.terms.push_back(parse_term());
    const auto value = static_cast<std::uint64_t>(parse_integer_expression(expression));
    operand.offset = static_cast<std::int64_t>(value - warp_size_constant);
    lexer_ = expression;
    return;
  }
  operand.terms.push_back(parse_term());
  if (!lexer_.accept("[")) {
    operand.offset = parse_offset();
    return;
  }
  parse_array_index(operand);
  if (mnemonic.is_any({Opcode::ld, Opcode::ldu, Opcode::st})) {
    operand.form = Form::address;
  }
}

// What follows "array[" (PTX ISA 6.4.2). ptxas 13.0 counts in scalars, even in an array of vectors
// or of several dimensions.
void OperandParser::parse_array_index(Operand& operand) {
  const auto* const array = find_variable(module_, function_, operand.terms.front());
  if (array == nullptr || !array->is_array || type_bytes(array->type) == 0) {
    throw lexer_.error("only an array takes an index");
  }
  const auto element_bytes = static_cast<std::uint8_t>(type_bytes(array->type));
  std::int64_t elements = 0;
  if (starts_constant(lexer_) || lexer_.peek() == "WARP_SZ") {
    elements = parse_integer_expression(lexer_);
  } else {
    operand.terms.push_back(parse_term());
    operand.index_scale = element_bytes;
    elements = parse_offset();
  }
  operand.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(elements) * element_bytes);
  lexer_.expect("]");
}

void OperandParser::parse_address(Operand& operand) {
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

void OperandParser::parse_terms(Operand& operand, Form form, std::string_view closer) {
  operand.form = form;
  for (bool more = lexer_.peek() != closer; more; more = lexer_.accept(",")) {
    operand.terms.push_back(parse_term());
  }
  lexer_.expect(closer);
}

// "+4", "+-8" or "-2*4".
std::int64_t OperandParser::parse_offset() {
  if (!is_one_of(lexer_.peek(), {"+", "-"})) {
    return 0;
  }
  return parse_integer_expression(lexer_);
}

Term OperandParser::parse_term() {
  if (starts_constant(lexer_)) {
    return parse_constant(lexer_);
  }
  const auto first = lexer_.peek();
  const bool minus = lexer_.accept("-");
  const bool negated = lexer_.accept("!");
  auto word = lexer_.peek();
  if (!is_name(word)) {
    throw lexer_.error("expected an operand");
  }
  auto term = resolve(lexer_.next());
  const bool is_vector = term.kind == Kind::reg && function_.registers[term.index].vector_width > 1;
  // A blank may stand before a member's name.
  if (is_vector && lexer_.peek().starts_with('.')) {
    word = {word.begin(), lexer_.next().end()};
  }
  term.negated = negated;
  term.minus = minus;
  term.text = word;
  if (minus) {
    term.text = {first.begin(), word.end()};
  }
  return term;
}

// "%r1.b0" selects a part of %r1.
Term OperandParser::resolve(std::string_view word) {
  if (const auto term = scopes_.find_operand(before(word, "."), function_.registers)) {
    return *term;
  }
  return undeclared_term(word);
}

}  // namespace twinptx::ptx
