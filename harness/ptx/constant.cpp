#include "ptx/constant.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace twinptx::ptx {
namespace {

constexpr int deepest_expression = 256;

struct Value {
  std::uint64_t bits = 0;
  bool is_unsigned = false;
  Term::Kind kind = Term::Kind::integer;

  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
};

struct Operator {
  std::string_view marks;
  int precedence;
};

// One that is the start of another comes after it.
constexpr std::array<Operator, 18> operators{{
    {"||", 1},
    {"&&", 2},
    {"|", 3},
    {"^", 4},
    {"&", 5},
    {"==", 6},
    {"!=", 6},
    {"<<", 8},
    {">>", 8},
    {"<=", 7},
    {">=", 7},
    {"<", 7},
    {">", 7},
    {"+", 9},
    {"-", 9},
    {"*", 10},
    {"/", 10},
    {"%", 10},
}};

Value truth(bool holds) { return {holds ? 1U : 0U}; }

std::optional<Value> compare(std::string_view marks, Value a, Value b) {
  const auto order =
      a.is_unsigned || b.is_unsigned ? a.bits <=> b.bits : a.as_signed() <=> b.as_signed();
  if (marks == "&&" || marks == "||") {
    return truth(marks == "&&" ? a.bits != 0 && b.bits != 0 : (a.bits | b.bits) != 0);
  }
  if (marks == "==" || marks == "!=") {
    return truth(std::is_eq(order) == (marks == "=="));
  }
  if (marks == "<" || marks == ">=") {
    return truth(std::is_lt(order) == (marks == "<"));
  }
  if (marks == ">" || marks == "<=") {
    return truth(std::is_gt(order) == (marks == ">"));
  }
  return std::nullopt;
}

// The divisor is not 0.
Value apply(std::string_view marks, Value a, Value b) {
  if (const auto result = compare(marks, a, b)) {
    return *result;
  }
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  const auto shift = b.bits % 64;
  switch (marks[0]) {
    case '+':
      return {a.bits + b.bits, is_unsigned};
    case '-':
      return {a.bits - b.bits, is_unsigned};
    case '*':
      return {a.bits * b.bits, is_unsigned};
    case '/':
      if (is_unsigned) {
        return {a.bits / b.bits, true};
      }
      return {b.as_signed() == -1 ? 0 - a.bits
                                  : static_cast<std::uint64_t>(a.as_signed() / b.as_signed())};
    case '%':
      return {a.bits % b.bits};  // Unlike C, PTX takes both operands as unsigned.
    case '<':
      return {a.bits << shift, a.is_unsigned};
    case '>':
      return {a.is_unsigned ? a.bits >> shift : static_cast<std::uint64_t>(a.as_signed() >> shift),
              a.is_unsigned};
    case '&':
      return {a.bits & b.bits, is_unsigned};
    case '|':
      return {a.bits | b.bits, is_unsigned};
    default:
      return {a.bits ^ b.bits, is_unsigned};
  }
}

class ConstantParser {
 public:
  explicit ConstantParser(Lexer& lexer) : lexer_(lexer) {}

  Value conditional(int depth) {
    const auto condition = binary(1, depth);
    if (!lexer_.accept("?")) {
      return condition;
    }
    const auto first = integer(conditional(depth + 1));
    lexer_.expect(":");
    const auto second = integer(conditional(depth + 1));
    return {condition.bits != 0 ? first.bits : second.bits,
            first.is_unsigned || second.is_unsigned};
  }

 private:
  [[nodiscard]] Value integer(Value value) const {
    if (value.kind != Term::Kind::integer) {
      throw lexer_.error("arithmetic on floating-point constants is not supported");
    }
    return value;
  }

  const Operator* accept_operator(int lowest_precedence) {
    if (is_one_of(lexer_.peek(), {",", ";", "]", "}"})) {
      return nullptr;
    }
    const auto* found = std::ranges::find_if(
        operators, [&](const Operator& row) { return Lexer(lexer_).accept_marks(row.marks); });
    const bool binds = found != operators.end() && found->precedence >= lowest_precedence;
    return binds && lexer_.accept_marks(found->marks) ? found : nullptr;
  }

  Value binary(int lowest_precedence, int depth) {
    auto left = unary(depth);
    while (const auto* found = accept_operator(lowest_precedence)) {
      const auto right = integer(binary(found->precedence + 1, depth + 1));
      if (right.bits == 0 && is_one_of(found->marks, {"/", "%"})) {
        throw lexer_.error("a constant is divided by zero");
      }
      left = apply(found->marks, integer(left), right);
    }
    return left;
  }

  Value unary(int depth) {
    if (depth > deepest_expression) {
      throw lexer_.error(fmt::format("an expression nests more than {} deep", deepest_expression));
    }
    if (lexer_.accept("-")) {
      auto value = unary(depth + 1);
      const auto sign = std::uint64_t{1} << (value.kind == Term::Kind::f32 ? 31 : 63);
      value.bits = value.kind == Term::Kind::integer ? 0 - value.bits : value.bits ^ sign;
      return value;
    }
    if (lexer_.accept("+")) {
      return unary(depth + 1);
    }
    if (lexer_.accept("!")) {
      return truth(integer(unary(depth + 1)).bits == 0);
    }
    if (lexer_.accept("~")) {
      return {~integer(unary(depth + 1)).bits, true};
    }
    return lexer_.accept("(") ? parenthesised(depth) : literal();
  }

  Value parenthesised(int depth) {
    if (const auto type = lexer_.peek(); type == ".s64" || type == ".u64") {
      lexer_.next();
      lexer_.expect(")");
      return {integer(unary(depth + 1)).bits, type == ".u64"};
    }
    const auto value = conditional(depth + 1);
    lexer_.expect(")");
    return value;
  }

  Value literal() {
    if (lexer_.accept("WARP_SZ")) {
      return {32};
    }
    const auto number = parse_number(lexer_.peek());
    if (!number) {
      throw lexer_.error("expected a number");
    }
    const bool is_unsigned = lexer_.next().ends_with('U') || number->value < 0;
    return {static_cast<std::uint64_t>(number->value), is_unsigned, number->kind};
  }

  Lexer& lexer_;
};

}  // namespace

bool starts_constant(Lexer lexer) {
  if (!lexer.accept("-")) {
    lexer.accept("!");
  }
  const auto token = lexer.peek();
  return !token.empty() && (is_digit(token[0]) || is_one_of(token, {"(", "~", "+", "-", "!"}));
}

Term parse_constant(Lexer& lexer) {
  const auto* start = lexer.peek().begin();
  const auto value = ConstantParser(lexer).conditional(0);
  const auto text = trim(before(before({start, lexer.position()}, "//"), "/*"));
  return {.kind = value.kind, .value = value.as_signed(), .text = text};
}

std::int64_t parse_integer_expression(Lexer& lexer) {
  const auto term = parse_constant(lexer);
  if (term.kind != Term::Kind::integer) {
    throw lexer.error("expected an integer");
  }
  return term.value;
}

}  // namespace twinptx::ptx
