#include "source/parameter_uses.h"

#include "source/macros.h"
#include "source/navigation.h"

namespace twinptx::source {
namespace {

// Of "float* q = p + 4 * i", which reads no memory, the `q`.
std::optional<std::string_view> derived_pointer(Tokens statement) {
  const auto equals = std::ranges::find(statement, "=", &Token::text);
  if (equals == statement.begin() || equals == statement.end() ||
      std::prev(equals)->kind != TokenKind::word) {
    return std::nullopt;
  }
  for (auto token = std::next(equals); token != statement.end(); ++token) {
    const bool follows_operand = std::prev(token)->kind != TokenKind::punctuator;
    const bool is_arithmetic = follows_operand && is_one_of(token->text, {"+", "-", "*", "."});
    if (token->kind == TokenKind::punctuator && !is_arithmetic) {
      return std::nullopt;
    }
  }
  return std::prev(equals)->text;
}

std::optional<int> first_use_in(Tokens body, const KernelParameter& parameter) {
  Strings names{parameter.name};
  while (!body.empty()) {
    const auto end = std::ranges::find_if(
        body, [](const Token& token) { return is_one_of(token.text, {";", "{", "}"}); });
    const Tokens statement(body.begin(), end);
    body = body.subspan(std::min(statement.size() + 1, body.size()));
    const auto use = std::ranges::find_if(
        statement, [&](const Token& token) { return is_in(token.text, names); });
    if (use == statement.end()) {
      continue;
    }
    const auto derived = derived_pointer(statement);
    if (!derived || !parameter.is_pointer) {
      return use->line;
    }
    names.emplace_back(*derived);
  }
  return std::nullopt;
}

// `list` is what stands between the parentheses.
std::vector<KernelParameter> parameters_in_list(Tokens list) {
  std::vector<KernelParameter> parameters(1);
  int depth = 0;
  for (const auto& token : list) {
    depth += depth_change(token);
    depth += static_cast<int>(std::ranges::count(token.text, '<'));
    depth -= static_cast<int>(std::ranges::count(token.text, '>'));
    if (depth != 0) {
      continue;
    }
    if (token.text == ",") {
      parameters.emplace_back();
    } else if (token.kind == TokenKind::word) {
      parameters.back().name = token.text;
    }
    parameters.back().is_pointer |= token.text == "*";
    parameters.back().is_reference |= token.text == "&";
  }
  return parameters;
}

}  // namespace

std::vector<KernelParameter> kernel_parameters(const SourceFile& file, int line) {
  const auto head = kernel_head(file, line);
  if (!head) {
    return {};
  }
  const auto tokens = file.tokens().first(file.first_token_from(function_end(file, *head) + 1));
  Tokens list;  // the last parentheses before the body
  std::size_t open = 0;
  int depth = 0;
  auto at = file.first_token_from(*head);
  for (; at < tokens.size() && (depth != 0 || tokens[at].text != "{"); ++at) {
    if (depth == 0) {
      open = at;
    }
    depth += depth_change(tokens[at]);
    if (depth == 0 && tokens[at].text == ")") {
      list = tokens.subspan(open + 1, at - open - 1);
    }
  }
  if (at >= tokens.size()) {
    return {};
  }
  auto parameters = parameters_in_list(list);
  for (auto& parameter : parameters) {
    parameter.first_use = first_use_in(tokens.subspan(at), parameter);
  }
  return parameters;
}

}  // namespace twinptx::source
