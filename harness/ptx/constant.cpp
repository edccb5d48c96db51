#include "ptx/constant.h"

#include <bit>
#include <cassert>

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

enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  equal,
  not_equal,
  shift_left,
  shift_right,
  less_or_equal,
  greater_or_equal,
  less,
  greater,
  plus,
  minus,
  times,
  divide,
  remainder,
};

struct OperatorRow {
  std::string_view marks;
  Operator operation;
  int precedence;
};

// One that is the start of another comes after it.
constexpr OperatorRow operators[] = {
    {"||", Operator::logical_or, 1},
    {"&&", Operator::logical_and, 2},
    {"|", Operator::bit_or, 3},
    {"^", Operator::bit_xor, 4},
    {"&", Operator::bit_and, 5},
    {"==", Operator::equal, 6},
    {"!=", Operator::not_equal, 6},
    {"<<", Operator::shift_left, 8},
    {">>", Operator::shift_right, 8},
    {"<=", Operator::less_or_equal, 7},
    {">=", Operator::greater_or_equal, 7},
    {"<", Operator::less, 7},
    {">", Operator::greater, 7},
    {"+", Operator::plus, 9},
    {"-", Operator::minus, 9},
    {"*", Operator::times, 10},
    {"/", Operator::divide, 10},
    {"%", Operator::remainder, 10},
};

Value truth(bool holds) { return {static_cast<std::uint64_t>(holds)}; }

bool is_less(Value a, Value b) {
  if (a.is_unsigned || b.is_unsigned) {
    return a.bits < b.bits;
  }
  return a.as_signed() < b.as_signed();
}

Value quotient(Value a, Value b) {
  assert(b.bits != 0);
  if (a.is_unsigned || b.is_unsigned) {
    return {a.bits / b.bits, true};
  }
  if (b.as_signed() == -1) {  // the host would trap on the least integer
    return {0 - a.bits};
  }
  return {static_cast<std::uint64_t>(a.as_signed() / b.as_signed())};
}

Value shifted_right(Value a, Value b) {
  if (a.is_unsigned) {
    return {a.bits >> b.bits % 64, true};
  }
  return {static_cast<std::uint64_t>(a.as_signed() >> b.bits % 64)};
}

Value negative(Value value) {
  if (value.kind == Term::Kind::integer) {
    value.bits = 0 - value.bits;
  } else if (value.kind == Term::Kind::f32) {
    value.bits ^= std::uint64_t{1} << 31;
  } else {
    value.bits ^= std::uint64_t{1} << 63;
  }
  return value;
}

Value apply(Operator operation, Value a, Value b) {
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  switch (operation) {
    case Operator::logical_or:
      return truth(a.bits != 0 || b.bits != 0);
    case Operator::logical_and:
      return truth(a.bits != 0 && b.bits != 0);
    case Operator::bit_or:
      return {a.bits | b.bits, is_unsigned};
    case Operator::bit_xor:
      return {a.bits ^ b.bits, is_unsigned};
    case Operator::bit_and:
      return {a.bits & b.bits, is_unsigned};
    case Operator::equal:
      return truth(a.bits == b.bits);
    case Operator::not_equal:
      return truth(a.bits != b.bits);
    case Operator::shift_left:
      return {a.bits << b.bits % 64, a.is_unsigned};
    case Operator::shift_right:
      return shifted_right(a, b);
    case Operator::less_or_equal:
      return truth(!is_less(b, a));
    case Operator::greater_or_equal:
      return truth(!is_less(a, b));
    case Operator::less:
      return truth(is_less(a, b));
    case Operator::greater:
      return truth(is_less(b, a));
    case Operator::plus:
      return {a.bits + b.bits, is_unsigned};
    case Operator::minus:
      return {a.bits - b.bits, is_unsigned};
    case Operator::times:
      return {a.bits * b.bits, is_unsigned};
    case Operator::divide:
      return quotient(a, b);
    case Operator::remainder:
      break;
  }
  assert(b.bits != 0);
  return {a.bits % b.bits};  // Unlike C, PTX takes both operands as unsigned.
}

Value real(double value) { return {std::bit_cast<std::uint64_t>(value), false, Term::Kind::f64}; }

// Nothing for an operator that takes only integers. ptxas 13.0 reads the bits of a "0f" constant in
// parentheses as those of a double.
std::optional<Value> apply_to_floats(Operator operation, double a, double b) {
  switch (operation) {
    case Operator::equal:
      return truth(a == b);
    case Operator::not_equal:
      return truth(a != b);
    case Operator::less_or_equal:
      return truth(a <= b);
    case Operator::greater_or_equal:
      return truth(a >= b);
    case Operator::less:
      return truth(a < b);
    case Operator::greater:
      return truth(a > b);
    case Operator::plus:
      return real(a + b);
    case Operator::minus:
      return real(a - b);
    case Operator::times:
      return real(a * b);
    case Operator::divide:
      return real(a / b);
    default:
      return std::nullopt;
  }
}

// Precedence climbing. `depth` bounds the recursion.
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
    const auto chosen = condition.bits != 0 ? first : second;
    return {chosen.bits, first.is_unsigned || second.is_unsigned};
  }

 private:
  [[nodiscard]] Value integer(Value value) const {
    if (value.kind != Term::Kind::integer) {
      throw lexer_.error("expected an integer, not a floating-point constant");
    }
    return value;
  }

  const OperatorRow* accept_operator(int lowest_precedence) {
    if (is_one_of(lexer_.peek(), {",", ";", "]", "}"})) {
      return nullptr;
    }
    for (const auto& row : operators) {
      if (!Lexer(lexer_).accept_marks(row.marks)) {
        continue;
      }
      if (row.precedence < lowest_precedence) {
        return nullptr;
      }
      lexer_.accept_marks(row.marks);
      return &row;
    }
    return nullptr;
  }

  Value binary(int lowest_precedence, int depth) {
    auto left = unary(depth);
    while (const auto* found = accept_operator(lowest_precedence)) {
      left = combined(found->operation, left, binary(found->precedence + 1, depth + 1));
    }
    return left;
  }

  [[nodiscard]] Value combined(Operator operation, Value a, Value b) const {
    const bool divides = operation == Operator::divide || operation == Operator::remainder;
    if (divides && b.bits == 0) {
      throw lexer_.error("a constant is divided by zero");
    }
    if (a.kind != Term::Kind::integer && b.kind != Term::Kind::integer) {
      if (const auto result = apply_to_floats(operation, std::bit_cast<double>(a.bits),
                                              std::bit_cast<double>(b.bits))) {
        return *result;
      }
    }
    return apply(operation, integer(a), integer(b));
  }

  Value unary(int depth) {
    if (depth > deepest_expression) {
      throw lexer_.error(fmt::format("an expression nests more than {} deep", deepest_expression));
    }
    if (lexer_.accept("-")) {
      return negative(unary(depth + 1));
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
    if (lexer_.accept("(")) {
      return parenthesised(depth);
    }
    return literal();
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
      return {warp_size_constant};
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
  const bool has_sign = lexer.accept("-") || lexer.accept("!");
  const auto token = lexer.peek();
  return starts_number(token) || is_one_of(token, {"(", "~", "+", "-", "!"}) ||
         (has_sign && token == "WARP_SZ");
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
