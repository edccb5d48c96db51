#include "ptx/parse_variable.h"

#include "ptx/constant.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

// Takes what follows '['. An array of open size gets 0 bytes.
void parse_array_bound(Lexer& lexer, Variable& variable) {
  constexpr std::int64_t largest_variable = std::int64_t{1} << 48;
  std::int64_t count = 0;
  if (lexer.peek() != "]") {
    count = parse_integer_expression(lexer);
  }
  if (count < 0 || count > largest_variable / std::max<std::int64_t>(variable.bytes, 1)) {
    throw lexer.error("an array is too large");
  }
  variable.bytes *= count;
  variable.is_array = true;
  lexer.expect("]");
}

std::string_view parse_initializer(Lexer& lexer) {
  if (lexer.peek() == "{") {
    return lexer.braces();
  }
  return lexer.up_to({";", ","});
}

}  // namespace

bool is_state_space(std::string_view token) {
  return find_state_space(token.substr(0, token.find('.', 1))) != StateSpace::generic;
}

std::vector<std::string_view> parse_attributes(Lexer& lexer) {
  std::vector<std::string_view> words;
  lexer.expect("(");
  for (int depth = 1; depth > 0;) {
    words.push_back(lexer.next());
    if (words.back() == "(") {
      ++depth;
    } else if (words.back() == ")") {
      --depth;
    }
  }
  return words;
}

Variable parse_variable_type(Lexer& lexer) {
  Variable variable{.space = find_state_space(lexer.modifier())};
  std::int64_t elements = 1;
  bool describes_pointee = false;
  while (lexer.peek().starts_with('.')) {
    const auto word = lexer.modifier();
    if (word == ".entry" || word == ".func") {
      throw lexer.error("the declaration before this one is cut short");
    }
    if (word == ".align") {
      const auto alignment = lexer.integer();
      if (!describes_pointee) {
        variable.alignment = alignment;
      }
    } else if (word == ".ptr") {
      describes_pointee = true;
    } else if (word == ".attribute") {
      variable.is_managed = is_in(".managed", parse_attributes(lexer));
    } else if (const auto width = vector_width_of(find_modifier(word)); width > 1) {
      elements = width;
    } else if (variable.type == Type::none) {
      variable.type = find_type(word);
    }
  }
  variable.is_vector = elements > 1;
  variable.bytes = type_bytes(variable.type) * elements;
  if (variable.alignment <= 0) {
    variable.alignment = variable.bytes;
  }
  return variable;
}

Variable parse_declarator(Lexer& lexer, Variable type) {
  type.name = lexer.name();
  while (lexer.accept("[")) {
    parse_array_bound(lexer, type);
  }
  if (lexer.accept("=")) {
    type.initializer = parse_initializer(lexer);
  }
  return type;
}

}  // namespace twinptx::ptx
