#include "ptx/lexer.h"

#include <bit>

#include "ptx/constant.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

bool is_token_character(char c) { return is_word(c) || c == '.' || c == '$' || c == '%'; }

std::size_t string_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return std::min(at + 1, text.size());
}

// Whether a sign after `word` belongs to its exponent, as in 1.5e-3.
bool awaits_exponent(std::string_view word) {
  return word.size() > 1 && (word.back() | 0x20) == 'e' &&
         word.find_first_not_of("0123456789.") == word.size() - 1;
}

std::size_t word_length(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    if (is_token_character(text[at]) ||
        ((text[at] == '-' || text[at] == '+') && awaits_exponent(text.substr(0, at)))) {
      ++at;
    } else if (at > 0 && text.substr(at, 2) == "::") {
      at += 2;
    } else {
      break;
    }
  }
  return at;
}

// The length of the comment that `text` starts with, or 0.
std::size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) {
    return std::min(text.find('\n'), text.size());
  }
  if (text.starts_with("/*")) {
    const auto end = text.find("*/", 2);
    return end == std::string_view::npos ? text.size() : end + 2;
  }
  return 0;
}

std::optional<Term> number_term(Term::Kind kind, std::string_view word,
                                std::optional<std::uint64_t> bits) {
  if (!bits) {
    return std::nullopt;
  }
  return Term{.kind = kind, .value = static_cast<std::int64_t>(*bits), .text = word};
}

std::optional<std::uint64_t> decimal_float_bits(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc{} && end == word.end() && word.find_first_of(".eE") < word.size()
             ? std::optional(std::bit_cast<std::uint64_t>(value))
             : std::nullopt;
}

}  // namespace

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    const auto length = is_space(rest_[0]) ? 1 : comment_length(rest_);
    if (length == 0) {
      return;
    }
    if (length == rest_.size() && rest_.starts_with("/*") && !rest_.substr(2).ends_with("*/")) {
      throw error("this comment is never closed");
    }
    rest_.remove_prefix(length);
  }
}

std::string_view Lexer::peek() {
  skip_blanks();
  const auto length = rest_.starts_with('"') ? string_length(rest_) : word_length(rest_);
  return rest_.substr(0, std::max<std::size_t>(length, 1));
}

std::string_view Lexer::next() {
  const auto token = peek();
  if (token.empty()) {
    throw error("the text ends too early");
  }
  rest_.remove_prefix(token.size());
  return token;
}

bool Lexer::accept(std::string_view token) {
  skip_blanks();
  if (!rest_.starts_with(token) || peek() != token) {
    return false;
  }
  rest_.remove_prefix(token.size());
  return true;
}

bool Lexer::accept_marks(std::string_view marks) {
  skip_blanks();
  const bool found = rest_.starts_with(marks);
  rest_.remove_prefix(found ? marks.size() : 0);
  return found;
}

std::string_view Lexer::modifier() {
  const auto word = peek();
  const auto first = word.substr(0, word.find('.', 1));
  rest_.remove_prefix(first.size());
  return first;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) {
    throw error(fmt::format("expected '{}'", token));
  }
}

std::int64_t Lexer::integer() {
  const auto number = parse_number(peek());
  if (!number || number->kind != Term::Kind::integer) {
    throw error("expected an integer");
  }
  next();
  return number->value;
}

std::string_view Lexer::name() {
  if (!is_name(peek())) {
    throw error("expected a name");
  }
  return next();
}

std::string_view Lexer::quoted() {
  if (const auto token = peek(); token.size() < 2 || token[0] != '"' || token.back() != '"') {
    throw error("expected a string in quotes");
  }
  return next();
}

std::string_view Lexer::rest_of_line() {
  const auto line = before(rest_, "\n");
  rest_.remove_prefix(line.size());
  return line;
}

std::string_view Lexer::braces() {
  if (peek() != "{") {
    throw error("expected '{'");
  }
  int depth = 0;
  for (std::size_t at = 0; at < rest_.size(); ++at) {
    const char c = rest_[at];
    if (c == '/' || c == '"') {
      const auto tail = rest_.substr(at);
      at += std::max<std::size_t>(c == '/' ? comment_length(tail) : string_length(tail), 1) - 1;
    } else if (c == '{') {
      ++depth;
    } else if (c == '}' && --depth == 0) {
      const auto block = rest_.substr(0, at + 1);
      rest_.remove_prefix(block.size());
      return block;
    }
  }
  throw error("this '{' is never closed");
}

std::string_view Lexer::up_to(std::initializer_list<std::string_view> ends) {
  const auto* const first = peek().begin();
  const auto* last = first;
  while (!is_one_of(peek(), ends)) {
    if (is_one_of(peek(), {"{", "}"})) {
      throw error("expected ';'");
    }
    last = next().end();
  }
  return {first, last};
}

std::string_view Lexer::statement() {
  const auto text = up_to({";"});
  next();
  return text;
}

Error Lexer::error(std::string_view problem) const {
  const auto line = 1 + std::count(file_.begin(), rest_.begin(), '\n');
  const auto nearby = trim(before(rest_.substr(0, 60), "\n"));
  return Error("PTX line {}: {}{}", line, problem,
               nearby.empty() ? "" : fmt::format(" at: {}", nearby));
}

bool is_name(std::string_view token) {
  return !token.empty() && !is_digit(token[0]) && token[0] != '.' && is_token_character(token[0]);
}

std::optional<Term> parse_number(std::string_view word) {
  using Kind = Term::Kind;
  if (word.empty() || !is_digit(word[0])) {
    return std::nullopt;
  }
  const auto digits = word.ends_with('U') ? word.substr(0, word.size() - 1) : word;
  const auto tail = [&](int base) { return parse_integer<std::uint64_t>(digits.substr(2), base); };
  switch (word[0] == '0' && digits.size() > 2 ? word[1] | 0x20 : 0) {
    case 'f':
      return number_term(Kind::f32, word, word.size() == 10 ? tail(16) : std::nullopt);
    case 'd':
      return number_term(Kind::f64, word, word.size() == 18 ? tail(16) : std::nullopt);
    case 'x':
      return number_term(Kind::integer, word, tail(16));
    case 'b':
      return number_term(Kind::integer, word, tail(2));
    default:
      const auto whole = parse_integer<std::uint64_t>(digits, word[0] == '0' ? 8 : 10);
      return whole ? number_term(Kind::integer, word, whole)
                   : number_term(Kind::f64, word, decimal_float_bits(word));
  }
}

bool is_state_space(std::string_view token) {
  return find_state_space(token.substr(0, token.find('.', 1))) != StateSpace::generic;
}

std::vector<std::string_view> parse_attributes(Lexer& lexer) {
  std::vector<std::string_view> words;
  lexer.expect("(");
  for (int depth = 1; depth > 0;) {
    words.push_back(lexer.next());
    depth += static_cast<int>(words.back() == "(") - static_cast<int>(words.back() == ")");
  }
  return words;
}

Variable parse_variable_type(Lexer& lexer) {
  Variable variable{.space = find_state_space(lexer.modifier())};
  std::int64_t lanes = 1;
  bool describes_pointee = false;
  while (lexer.peek().starts_with('.')) {
    const auto word = lexer.modifier();
    if (word == ".entry" || word == ".func") {
      throw lexer.error("the declaration before this one is cut short");
    }
    if (word == ".align") {
      const auto alignment = lexer.integer();
      variable.alignment = describes_pointee ? variable.alignment : alignment;
    } else if (word == ".attribute") {
      variable.is_managed = is_in(".managed", parse_attributes(lexer));
    } else if (const auto width = vector_width_of(find_modifier(word)); width > 1) {
      lanes = width;
    } else if (variable.type == Type::none) {
      variable.type = find_type(word);
    }
    describes_pointee = describes_pointee || word == ".ptr";
  }
  variable.is_vector = lanes > 1;
  variable.bytes = type_bytes(variable.type) * lanes;
  variable.alignment = variable.alignment > 0 ? variable.alignment : variable.bytes;
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable type) {
  constexpr std::int64_t largest_variable = std::int64_t{1} << 48;
  type.name = lexer.name();
  while (lexer.accept("[")) {
    const auto count = lexer.peek() == "]" ? 0 : parse_integer_expression(lexer);
    if (count < 0 || count > largest_variable / std::max<std::int64_t>(type.bytes, 1)) {
      throw lexer.error("an array is too large");
    }
    type.bytes *= count;
    type.is_array = true;
    lexer.expect("]");
  }
  if (lexer.accept("=")) {
    type.initializer = lexer.peek() == "{" ? lexer.braces() : lexer.up_to({";", ","});
  }
  return type;
}

}  // namespace twinptx::ptx
