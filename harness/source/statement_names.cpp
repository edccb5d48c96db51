#include "source/statement_names.h"

#include <cassert>

#include "source/navigation.h"

namespace twinptx::source {
namespace {

bool is_name(const Token& token) { return token.kind == TokenKind::word; }

bool is_assignment(const Token& token) {
  return token.text.ends_with('=') && !is_one_of(token.text, {"==", "!=", "<=", ">="});
}

bool has_sign(const Token& token) {
  return token.text != "->" && token.text.find_first_of("+-") != std::string_view::npos;
}

// The index of the bracket that tokens[close] closes, or 0.
std::size_t opening_bracket(Tokens tokens, std::size_t close) {
  assert(is_one_of(tokens[close].text, {")", "]"}));
  int depth = 0;
  for (auto at = close; at > 0; --at) {
    if (is_one_of(tokens[at].text, {")", "]"})) {
      ++depth;
    } else if (is_one_of(tokens[at].text, {"(", "["})) {
      --depth;
    }
    if (depth == 0) {
      return at;
    }
  }
  return 0;
}

// The first name from `at` on that is no function and no part of a cast's type.
std::string_view first_value_name(Tokens tokens, std::size_t at) {
  for (; at + 1 < tokens.size(); ++at) {
    const auto& next = tokens[at + 1];
    const bool is_pointee_type = next.text == "*" && at + 2 < tokens.size() &&
                                 is_one_of(tokens[at + 2].text, {")", ">", ">>"});
    const bool is_no_value =
        is_pointee_type || is_name(next) || is_one_of(next.text, {"<", "<<", "::", "("});
    if (is_name(tokens[at]) && !is_no_value) {
      return tokens[at].text;
    }
  }
  return "";
}

// The variable that the expression ending at tokens[last] starts from: "a" of "a[i].b->c".
std::string_view root_name(Tokens tokens, std::size_t last) {
  while (last > 0) {
    if (tokens[last].text == ")") {
      return first_value_name(tokens, opening_bracket(tokens, last));
    }
    if (tokens[last].text == "]") {
      last = std::max<std::size_t>(opening_bracket(tokens, last), 1) - 1;
    } else if (last > 1 && is_one_of(tokens[last - 1].text, {".", "->"})) {
      last -= 2;
    } else {
      break;
    }
  }
  return is_name(tokens[last]) ? tokens[last].text : "";
}

// The variable whose memory the operator at tokens[at] reaches, if it is such an operator.
std::string_view dereferenced_name(Tokens tokens, std::size_t at) {
  constexpr Token statement_start{.kind = TokenKind::punctuator, .text = ";"};
  const auto& previous = at == 0 ? statement_start : tokens[at - 1];
  const auto text = tokens[at].text;
  const bool follows_value =
      previous.kind != TokenKind::punctuator || is_one_of(previous.text, {")", "]"});
  if (is_one_of(text, {"[", "->"}) && follows_value) {
    return root_name(tokens, at - 1);
  }
  const bool is_unary_star = text == "*" && (!follows_value || previous.text == "return");
  const bool is_load_intrinsic = previous.text.starts_with("__ld") && text == "(";
  if (is_unary_star || is_load_intrinsic) {
    return first_value_name(tokens, at);
  }
  return "";
}

bool is_passed_whole(Tokens tokens, std::size_t at) {
  return at > 0 && at + 1 < tokens.size() && is_name(tokens[at]) &&
         is_one_of(tokens[at - 1].text, {"(", ",", "&", "&&"}) &&
         is_one_of(tokens[at + 1].text, {")", ",", ";", ":"});
}

void add_name(Strings& names, std::string_view name) {
  if (!name.empty()) {
    add_unique(names, name);
  }
}

void read_assignment(Tokens tokens, std::size_t at, StatementNames& names) {
  assert(at > 0);
  const auto name = root_name(tokens, at - 1);
  add_name(names.assigned, name);
  if (is_in(name, names.loaded)) {
    add_name(names.stored, name);
    if (tokens[at].text == "=") {
      std::erase(names.loaded, name);
    }
  }
}

// Both ends of a memcpy are accessed, and it is not known which one a given instruction is.
void read_memcpy(Tokens tokens, std::size_t at, StatementNames& names) {
  const auto comma = std::ranges::find(tokens.subspan(at), ",", &Token::text) - tokens.begin();
  for (const auto from : {at + 1, static_cast<std::size_t>(comma)}) {
    add_name(names.stored, first_value_name(tokens, from));
    add_name(names.loaded, first_value_name(tokens, from));
  }
}

StatementNames names_in(Tokens tokens) {
  StatementNames names;
  int open_parentheses = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const auto& token = tokens[at];
    if (token.text == "(") {
      ++open_parentheses;
    } else if (token.text == ")") {
      --open_parentheses;
    } else if (is_name(token)) {
      add_name(names.all, token.text);
    }
    add_name(names.loaded, dereferenced_name(tokens, at));
    if (is_passed_whole(tokens, at)) {
      add_name(names.passed, token.text);
    }
    names.divides = names.divides || is_one_of(token.text, {"/", "%", "/=", "%="});
    names.may_add = names.may_add || has_sign(token);
    // The `=` of `[=]` is a lambda's capture.
    if (at > 0 && open_parentheses <= 0 && is_assignment(token) && tokens[at - 1].text != "[") {
      read_assignment(tokens, at, names);
    } else if (token.text.ends_with("memcpy")) {
      read_memcpy(tokens, at, names);
    }
  }
  return names;
}

}  // namespace

StatementNames names_at(const SourceFiles& files, const Location& location) {
  const auto file = files.find(location.file);
  if (file == files.end()) {
    return {};
  }
  return names_in(statement_at(file->second, location.line));
}

}  // namespace twinptx::source
