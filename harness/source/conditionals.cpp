#include "source/conditionals.h"

#include <cassert>

#include "support/text.h"

namespace twinptx::source {
namespace {

// Such as `X`, `defined X` and `defined(X)`: a `!` before it negates the whole.
bool is_single_operand(Tokens tokens) {
  return std::ranges::all_of(tokens, [](const Token& token) {
    return token.kind != TokenKind::punctuator || is_one_of(token.text, {"(", ")"});
  });
}

std::string spelled(Tokens tokens, bool with_parentheses) {
  std::vector<std::string_view> words;
  for (const auto& token : tokens) {
    if (with_parentheses || !is_one_of(token.text, {"(", ")"})) {
      words.push_back(token.text);
    }
  }
  return join(words, " ");
}

}  // namespace

bool is_conditional(const PreprocessorLine& line) {
  return line.opens_conditional() || line.opens_later_arm() || line.closes_conditional();
}

Condition condition_of(const PreprocessorLine& line) {
  assert(line.opens_conditional() || line.opens_later_arm());
  const Tokens tokens = line.arguments;
  if (line.name == "else") {
    return {"1", true};
  }
  if (line.name.ends_with("def")) {
    return {"defined " + spelled(tokens, false), !line.name.ends_with("ndef")};
  }
  if (!tokens.empty() && tokens[0].text == "!" && is_single_operand(tokens.subspan(1))) {
    return {spelled(tokens.subspan(1), false), false};
  }
  return {spelled(tokens, !is_single_operand(tokens)), true};
}

std::optional<bool> constant_outcome(const Condition& condition) {
  if (is_one_of(condition.test, {"1", "true"})) {
    return condition.value;
  }
  if (is_one_of(condition.test, {"0", "false"})) {
    return !condition.value;
  }
  return std::nullopt;
}

void DisabledArms::follow(const PreprocessorLine& line) {
  if (line.opens_conditional()) {
    open_.push_back({.disables_later_arms = is_inside()});
  }
  if (open_.empty() || !is_conditional(line)) {
    return;
  }
  if (line.closes_conditional()) {
    open_.pop_back();
    return;
  }
  auto& conditional = open_.back();
  const auto outcome = constant_outcome(condition_of(line));
  conditional.is_disabled = conditional.disables_later_arms || outcome == false;
  conditional.disables_later_arms = conditional.disables_later_arms || outcome == true;
}

}  // namespace twinptx::source
