#include "source/navigation.h"

#include "support/text.h"

namespace twinptx::source {
namespace {

// A line that ends in ')' is taken for the head of an if or a loop, and so is a statement of its
// own.
bool is_last_of_statement(Tokens tokens, std::size_t at) {
  if (is_one_of(tokens[at].text, {";", "{", "}"})) {
    return true;
  }
  if (tokens[at].text != ")" || at + 1 == tokens.size()) {
    return false;
  }
  const auto& next = tokens[at + 1];
  return next.line > tokens[at].line && next.kind != TokenKind::punctuator;
}

// Whether the tokens end as the type of a declaration does: in a name, or in a name and `*`.
bool ends_in_type(Tokens tokens) {
  if (tokens.size() >= 2 && tokens.back().text == "*") {
    const auto& pointee = tokens[tokens.size() - 2];
    return pointee.kind == TokenKind::word || is_one_of(pointee.text, {">", ">>"});
  }
  return !tokens.empty() && tokens.back().kind == TokenKind::word;
}

}  // namespace

Tokens statement_at(const SourceFile& file, int line) {
  constexpr int most_lines = 10;  // in each direction
  const auto tokens = file.tokens();
  auto first = file.first_token_from(line);
  auto end = first + file.tokens_on(line).size();
  if (first == end) {
    return {};
  }
  while (first > 0 && !is_last_of_statement(tokens, first - 1) &&
         tokens[first - 1].line > line - most_lines) {
    --first;
  }
  while (end < tokens.size() && !is_last_of_statement(tokens, end - 1) &&
         tokens[end].line < line + most_lines) {
    ++end;
  }
  return tokens.subspan(first, end - first);
}

int function_end(const SourceFile& file, int line) {
  const auto tokens = file.tokens();
  int depth = 0;
  for (auto at = file.first_token_from(line); at < tokens.size(); ++at) {
    if (tokens[at].text == "{") {
      ++depth;
    } else if (tokens[at].text == "}") {
      --depth;
      // "= {}" in a parameter list closes nothing.
      const bool goes_on = at + 1 < tokens.size() && is_one_of(tokens[at + 1].text, {",", "{"});
      if (depth <= 0 && !goes_on) {
        return tokens[at].line;
      }
    }
  }
  return file.line_count();
}

std::optional<int> kernel_head(const SourceFile& file, int line) {
  constexpr int most_lines = 20;
  int head = 0;
  const auto search = [&](Tokens tokens) {
    for (const auto& token : tokens) {
      if (token.text == "__global__" && token.line <= line && token.line > line - most_lines) {
        head = std::max(head, token.line);
      }
    }
  };
  for (int above = 0; above < most_lines; ++above) {
    search(file.tokens_on(line - above));
  }
  // The kernel may be made by a macro that is defined just above its use.
  for (const auto& preprocessor_line : file.preprocessor_lines()) {
    if (preprocessor_line.first_line <= line && preprocessor_line.last_line > line - most_lines) {
      search(preprocessor_line.arguments);
    }
  }
  if (head == 0) {
    return std::nullopt;
  }
  return head;
}

std::optional<int> local_declaration(const SourceFile& file, std::string_view name, int line) {
  const auto end = file.first_token_from(line) + file.tokens_on(line).size();
  for (auto tokens = file.tokens().first(end); tokens.size() > 2;
       tokens = tokens.first(tokens.size() - 1)) {
    if (is_one_of(tokens.back().text, {"__global__", "__device__"})) {
      break;
    }
    const auto name_at = tokens.size() - 2;
    if (tokens.back().text == "=" && tokens[name_at].text == name &&
        ends_in_type(tokens.first(name_at))) {
      return tokens[name_at].line;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::source
