#include "source/macros.h"

#include <algorithm>
#include <cassert>

#include "support/text.h"

namespace twinptx::source {
namespace {

// Macros that use one another can ask for any amount of stack, and double any figure at each level.
constexpr int deepest_macro_nesting = 64;
constexpr int deepest_brackets = 1000;
constexpr std::size_t most_effects = 16;

const std::set<BracketEffect>& no_effect() {
  static const std::set<BracketEffect> effects{BracketEffect{}};
  return effects;
}

BracketEffect effect_of_token(const Token& token) {
  const int change = depth_change(token);
  return {change, std::min(change, 0), is_one_of(token.text, {";", "}"})};
}

std::set<BracketEffect> in_sequence(const std::set<BracketEffect>& firsts,
                                    const std::set<BracketEffect>& seconds) {
  const auto bounded = [](int depth) {
    return std::clamp(depth, -deepest_brackets, deepest_brackets);
  };
  std::set<BracketEffect> effects;
  for (const auto& first : firsts) {
    for (const auto& second : seconds) {
      const int change = first.depth_change + second.depth_change;
      const int lowest = std::min(first.lowest_depth, first.depth_change + second.lowest_depth);
      if (effects.size() < most_effects) {
        effects.insert({bounded(change), bounded(lowest), second.ends_statement});
      }
    }
  }
  return effects;
}

// The parenthesis that closes the arguments of the name at tokens[name], or else that name.
std::size_t end_of_arguments(Tokens tokens, std::size_t name) {
  const auto open = name + 1;
  if (open == tokens.size() || tokens[open].text != "(" || tokens[open].starts_line) {
    return name;
  }
  int depth = 0;
  for (auto at = open; at < tokens.size(); ++at) {
    if (is_one_of(tokens[at].text, {"(", ")"})) {
      depth += depth_change(tokens[at]);
    }
    if (depth == 0) {
      return at;
    }
  }
  return name;
}

bool may_start_statement(Tokens tokens, std::size_t at) {
  return at == 0 || is_one_of(tokens[at - 1].text, {";", "{", "}", ")", "else"});
}

// A word that may stand before parentheses, or after them, in the middle of a statement. Reserved
// names are attributes, such as __launch_bounds__, or _Pragma.
bool is_keyword_around_parentheses(std::string_view word) {
  return word.starts_with('_') ||
         is_one_of(word, {"alignas", "catch", "const", "constexpr", "decltype", "explicit", "final",
                          "for", "if", "mutable", "noexcept", "override", "requires", "return",
                          "switch", "throw", "try", "volatile", "while"});
}

bool is_in_capitals(std::string_view word) {
  return std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

int depth_change(const Token& token) {
  if (is_one_of(token.text, {"(", "{"})) {
    return 1;
  }
  return is_one_of(token.text, {")", "}"}) ? -1 : 0;
}

void Macros::add_definitions(const SourceFile& file) {
  assert(effects_.empty());
  for (const auto& line : file.preprocessor_lines()) {
    // A list of parameters is balanced, so it may as well count as a part of the body.
    if (line.name == "define" && !line.arguments.empty()) {
      bodies_[line.arguments[0].text].push_back(Tokens(line.arguments).subspan(1));
    }
  }
}

std::optional<MacroUse> Macros::use_at(Tokens tokens, std::size_t at) {
  if (tokens[at].kind != TokenKind::word) {
    return std::nullopt;
  }
  const auto& effects = effects_of_macro(tokens[at].text);
  const bool may_be_statement =
      may_start_statement(tokens, at) && !is_keyword_around_parentheses(tokens[at].text);
  if (effects == no_effect() && !may_be_statement) {
    return std::nullopt;
  }
  MacroUse use{end_of_arguments(tokens, at), effects};
  if (may_be_statement && may_end_statement(tokens, at, use.last_token)) {
    use.effects.insert({.ends_statement = true});
  }
  if (use.effects == no_effect()) {
    return std::nullopt;
  }
  return use;
}

// `NAME(...)` with a word behind it is either a whole statement or an attribute of the next one.
// The definition tells which, unless it is unseen or leaves that to the arguments.
bool Macros::may_end_statement(Tokens tokens, std::size_t name, std::size_t last) {
  const auto arguments = tokens.subspan(name + 1, last - name);
  const bool is_defined = bodies_.contains(tokens[name].text);
  if (last + 1 == tokens.size()) {
    return is_defined && holds_statement(arguments);
  }
  const auto& next = tokens[last + 1];
  if (next.kind != TokenKind::word) {
    return false;
  }
  if (is_defined) {
    return holds_statement(arguments);
  }
  if (arguments.empty()) {
    return is_in_capitals(tokens[name].text) && next.starts_line && next.text == "__global__";
  }
  return next.starts_line || next.text == "__global__" || !is_keyword_around_parentheses(next.text);
}

bool Macros::holds_statement(Tokens arguments) {
  return std::ranges::any_of(arguments, [&](const Token& token) {
    return is_one_of(token.text, {";", "}"}) ||
           std::ranges::any_of(effects_of_macro(token.text), &BracketEffect::ends_statement);
  });
}

const std::set<BracketEffect>& Macros::effects_of_macro(std::string_view name) {
  const auto bodies = bodies_.find(name);
  if (bodies == bodies_.end() || nesting_ == deepest_macro_nesting) {
    return no_effect();
  }
  // Within its own body, the name of a macro is a plain word.
  const auto [entry, is_new] = effects_.try_emplace(name, no_effect());
  if (is_new) {
    std::set<BracketEffect> effects;
    ++nesting_;
    for (const auto body : bodies->second) {
      effects.merge(effects_of_body(body));
    }
    --nesting_;
    entry->second = std::move(effects);
  }
  return entry->second;
}

std::set<BracketEffect> Macros::effects_of_body(Tokens body) {
  auto effects = no_effect();
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (const auto use = use_at(body, at)) {
      effects = in_sequence(effects, use->effects);
      at = use->last_token;
    } else {
      effects = in_sequence(effects, {effect_of_token(body[at])});
    }
  }
  return effects;
}

}  // namespace twinptx::source
