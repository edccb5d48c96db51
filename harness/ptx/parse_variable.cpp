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

bool starts_variable(std::string_view token) {
  const auto word = token.substr(0, token.find('.', 1));
  return word == ".align" || find_state_space(word) != StateSpace::generic;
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
  Variable variable;
  if (lexer.accept(".align")) {
    variable.alignment = lexer.integer();
  }
  variable.space = find_state_space(lexer.modifier());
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
      variable.vector_width = static_cast<std::uint8_t>(width);
    } else if (variable.type == Type::none) {
      variable.type = find_type(word);
    }
  }
  variable.bytes = std::int64_t{type_bytes(variable.type)} * variable.vector_width;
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

std::optional<std::int64_t> parse_name_count(Lexer& lexer) {
  if (!lexer.accept("<")) {
    return std::nullopt;
  }
  const auto count = lexer.integer();
  lexer.expect(">");
  return count;
}

void add_numbered_variables(const Variable& prefix, std::int64_t count, const Lexer& lexer,
                            std::vector<Variable>& variables) {
  constexpr std::int64_t most_variables = 1 << 16;
  constexpr std::size_t longest_prefix = 256;
  if (prefix.name.size() > longest_prefix) {
    throw lexer.error(fmt::format("a numbered name has more than {} characters", longest_prefix));
  }
  if (count < 0 || count > most_variables - std::ssize(variables)) {
    throw lexer.error(fmt::format("numbered names make more than {} variables", most_variables));
  }
  for (std::int64_t number = 0; number < count; ++number) {
    auto& variable = variables.emplace_back(prefix);
    variable.own_name = std::make_shared<std::string>(fmt::format("{}{}", prefix.name, number));
    variable.name = *variable.own_name;
  }
}

}  // namespace twinptx::ptx
