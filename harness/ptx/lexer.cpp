#include "ptx/lexer.h"

#include <bit>

#include "support/text.h"

namespace twinptx::ptx {
namespace {

inline bool is_token_character(char c) { return is_word(c) || c == '.' || c == '$' || c == '%'; }

std::size_t string_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') {
    if (text[at] == '\\') {
      ++at;
    }
    ++at;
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
    } else if (at > 0 && text[at] == ':' && text.substr(at, 2) == "::") {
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
    if (end == std::string_view::npos) {
      return text.size();
    }
    return end + 2;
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
  const bool looks_like_float = word.find_first_of(".eE") != std::string_view::npos;
  if (error != std::errc{} || end != word.end() || !looks_like_float) {
    return std::nullopt;
  }
  return std::bit_cast<std::uint64_t>(value);
}

// "0f3F800000" and "0d3FF0000000000000" spell out every digit.
std::optional<std::uint64_t> hexadecimal_float_bits(std::string_view word, std::size_t digits) {
  if (word.size() != 2 + digits) {
    return std::nullopt;
  }
  return parse_integer<std::uint64_t>(word.substr(2), 16);
}

// The letter of "0x" and its kin, in lower case, or 0.
char radix_letter(std::string_view digits) {
  if (digits.size() <= 2 || digits[0] != '0') {
    return 0;
  }
  return static_cast<char>(digits[1] | 0x20);
}

}  // namespace

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    if (is_space(rest_[0])) {
      rest_.remove_prefix(1);
      continue;
    }
    const auto length = rest_[0] == '/' ? comment_length(rest_) : 0;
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
  if (!rest_.starts_with(marks)) {
    return false;
  }
  rest_.remove_prefix(marks.size());
  return true;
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
    if (c == '/') {
      at += std::max<std::size_t>(comment_length(rest_.substr(at)), 1) - 1;
    } else if (c == '"') {
      at += string_length(rest_.substr(at)) - 1;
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
  if (nearby.empty()) {
    return Error("PTX line {}: {}", line, problem);
  }
  return Error("PTX line {}: {} at: {}", line, problem, nearby);
}

bool is_name(std::string_view token) {
  return !token.empty() && !is_digit(token[0]) && token[0] != '.' && is_token_character(token[0]);
}

bool starts_number(std::string_view token) {
  if (token.starts_with('.')) {
    token.remove_prefix(1);
  }
  return !token.empty() && is_digit(token[0]);
}

std::optional<Term> parse_number(std::string_view word) {
  using Kind = Term::Kind;
  if (!starts_number(word)) {
    return std::nullopt;
  }
  auto digits = word;
  if (digits.ends_with('U')) {
    digits.remove_suffix(1);
  }
  switch (radix_letter(digits)) {
    case 'f':
      return number_term(Kind::f32, word, hexadecimal_float_bits(word, 8));
    case 'd':
      return number_term(Kind::f64, word, hexadecimal_float_bits(word, 16));
    case 'x':
      return number_term(Kind::integer, word, parse_integer<std::uint64_t>(digits.substr(2), 16));
    case 'b':
      return number_term(Kind::integer, word, parse_integer<std::uint64_t>(digits.substr(2), 2));
    default:
      break;
  }
  const int base = word[0] == '0' ? 8 : 10;
  if (const auto whole = parse_integer<std::uint64_t>(digits, base)) {
    return number_term(Kind::integer, word, whole);
  }
  return number_term(Kind::f64, word, decimal_float_bits(word));
}

}  // namespace twinptx::ptx
