#include "rewrites/cuts/outline.h"

#include "support/text.h"

namespace twinptx::rewrites::cuts {
namespace {

using Names = std::set<std::string_view>;

std::string_view text_at(Tokens tokens, std::size_t at) {
  return at < tokens.size() ? tokens[at].text : "";
}

bool has_token(Tokens tokens, std::string_view text) {
  return std::ranges::count(tokens, text, &source::Token::text) > 0;
}

// CUDA's attributes, such as __launch_bounds__, are no names either.
bool is_name(const source::Token& token) {
  const auto word = token.text;
  return token.kind == source::TokenKind::word &&
         !(word.starts_with("__") && word.ends_with("__")) &&
         !is_one_of(word,
                    {"alignas",   "auto",     "bool",   "char",     "class",         "const",
                     "constexpr", "decltype", "double", "enum",     "extern",        "final",
                     "float",     "inline",   "int",    "long",     "noexcept",      "operator",
                     "requires",  "short",    "signed", "static",   "static_assert", "struct",
                     "template",  "typename", "union",  "unsigned", "void",          "volatile"});
}

bool opens_bracket(std::string_view text) { return is_one_of(text, {"(", "[", "{"}); }

// The index behind the bracket that closes the one at `at`.
std::size_t behind_brackets(Tokens tokens, std::size_t at) {
  int depth = 0;
  do {
    if (opens_bracket(tokens[at].text)) {
      ++depth;
    } else if (is_one_of(tokens[at].text, {")", "]", "}"})) {
      --depth;
    }
  } while (++at < tokens.size() && depth > 0);
  return at;
}

// Likewise for the `<` of template arguments.
std::size_t behind_angles(Tokens tokens, std::size_t at) {
  std::ptrdiff_t depth = 0;
  do {
    const auto text = tokens[at].text;
    if (text == "<") {
      ++depth;
    } else if (is_one_of(text, {">", ">>", ">>>"})) {
      depth -= std::ssize(text);
    }
    at = opens_bracket(text) ? behind_brackets(tokens, at) : at + 1;
  } while (at < tokens.size() && depth > 0);
  return at;
}

// It ends at a semicolon, or with the body of a function.
std::size_t declaration_length(Tokens tokens) {
  bool is_function = false;
  for (std::size_t at = 0; at < tokens.size();) {
    const auto text = tokens[at].text;
    if (text == ";") {
      return at + 1;
    }
    at = opens_bracket(text) ? behind_brackets(tokens, at) : at + 1;
    const auto next = text_at(tokens, at);
    if (text == "(" && is_one_of(next, {"{", "const", "noexcept", "->", ":", "requires", "try"})) {
      is_function = true;
    }
    if (text == "{" && is_function && !is_one_of(next, {";", ",", "{", "(", "catch"})) {
      return at;
    }
  }
  return tokens.size();
}

Names all_names(Tokens tokens) {
  Names names;
  for (const auto& token : tokens) {
    if (is_name(token)) {
      names.insert(token.text);
    }
  }
  return names;
}

// Without the names of its parameters, which are short and so stand everywhere.
Names types_in_head(Tokens head) {
  Names names;
  for (std::size_t at = 0; at < head.size(); ++at) {
    const bool ends_parameter = is_one_of(text_at(head, at + 1), {",", ")"});
    const bool follows_type = at > 0 && !is_one_of(head[at - 1].text, {"(", ",", "const", "::"});
    if (is_name(head[at]) && !(ends_parameter && follows_type)) {
      names.insert(head[at].text);
    }
  }
  return names;
}

Names declared_names(Tokens tokens, const Names& macros) {
  const auto head =
      tokens.first(std::ranges::find(tokens, "{", &source::Token::text) - tokens.begin());
  // An operator is needed with its types, and an enumeration with any of its values.
  if (has_token(head, "operator")) {
    return types_in_head(head);
  }
  if (has_token(head, "enum") || (has_token(head, "typedef") && has_token(head, "("))) {
    return all_names(tokens);
  }
  Names names;
  bool is_in_declarator = true;  // and not in an initialiser or among base classes
  for (std::size_t at = 0; at < tokens.size();) {
    const auto& token = tokens[at];
    at = opens_bracket(token.text) ? behind_brackets(tokens, at) : at + 1;
    if (is_in_declarator && text_at(tokens, at) == "<") {
      at = behind_angles(tokens, at);
    }
    if (is_in_declarator && is_name(token) && !macros.contains(token.text) &&
        is_one_of(text_at(tokens, at), {"(", ";", "=", "[", "{", ",", ":", "final"})) {
      names.insert(token.text);
    }
    if (is_one_of(token.text, {"=", ":"})) {
      is_in_declarator = false;
    } else if (is_one_of(token.text, {",", "{"})) {
      is_in_declarator = true;
    }
  }
  return names;
}

// 0 unless a namespace or extern "C" opens here.
std::size_t scope_start_length(Tokens tokens) {
  std::size_t at = tokens[0].text == "inline" ? 1 : 0;
  if (text_at(tokens, at) == "namespace") {
    do {
      ++at;
    } while (at < tokens.size() && (is_name(tokens[at]) || tokens[at].text == "::"));
  } else if (tokens[0].text == "extern") {
    at = 2;
  } else {
    return 0;
  }
  return text_at(tokens, at) == "{" ? at + 1 : 0;
}

// 0 unless the macro at the front makes up a line or a statement.
std::size_t macro_use_length(Tokens tokens) {
  const auto end = text_at(tokens, 1) == "(" ? behind_brackets(tokens, 1) : 1;
  if (text_at(tokens, end) == ";") {
    return end + 1;
  }
  const bool ends_line = end == tokens.size() || tokens[end].starts_line;
  return ends_line && text_at(tokens, end) != "{" ? end : 0;
}

// Whether a macro may make a whole declaration, and not only its attributes.
bool may_declare(Tokens definition) {
  return has_token(definition, ";") || has_token(definition, "{") || has_token(definition, "}");
}

class Outliner {
 public:
  Item next_item(Tokens rest) {
    if (starts_directive(rest[0])) {
      return directive_item(directive_at(rest));
    }
    if (rest[0].text == "}") {
      return {ItemKind::scope_end, rest.first(1)};
    }
    if (const auto length = scope_start_length(rest); length > 0) {
      return {ItemKind::scope_start, rest.first(length), all_names(rest.subspan(1, length - 1))};
    }
    if (const auto length = declaring_macros_.contains(rest[0].text) ? macro_use_length(rest) : 0;
        length > 0) {
      return {ItemKind::macro_use, rest.first(length), all_names(rest.subspan(1, length - 1))};
    }
    const auto declaration = rest.first(declaration_length(rest));
    return {ItemKind::declaration, declaration, declared_names(declaration, macros_)};
  }

 private:
  Item directive_item(Tokens directive) {
    if (!is_one_of(directive_name(directive), {"define", "undef"}) || directive.size() < 3) {
      return {ItemKind::other_directive, directive};
    }
    const auto name = directive[2].text;
    // The macro of a header that stays an #include.
    if (directive_name(directive) == "undef" && !macros_.contains(name)) {
      return {ItemKind::other_directive, directive};
    }
    const auto uses_declaring_macro = [&](const source::Token& token) {
      return declaring_macros_.contains(token.text);
    };
    macros_.insert(name);
    if (may_declare(directive) || std::ranges::any_of(directive, uses_declaring_macro)) {
      declaring_macros_.insert(name);
    }
    return {ItemKind::macro_definition, directive, {name}};
  }

  Names macros_;
  Names declaring_macros_;
};

}  // namespace

std::vector<Item> outline_of(Tokens tokens) {
  Outliner outliner;
  std::vector<Item> items;
  while (!tokens.empty()) {
    items.push_back(outliner.next_item(tokens));
    tokens = tokens.subspan(items.back().tokens.size());
  }
  return items;
}

}  // namespace twinptx::rewrites::cuts
