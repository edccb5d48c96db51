#include "rewrites/cuts/plain_text.h"

#include <cassert>

#include "support/text.h"

namespace twinptx::rewrites::cuts {

std::string without_comments(const std::string& text) {
  const auto unix_text = replace_all(text, "\r\n", "\n");
  std::string result;
  std::size_t end = 0;
  bool starts_line = false;
  for (const auto& token : source::lex(unix_text)) {
    const auto gap = std::string_view(unix_text).substr(end, token.begin - end);
    end = token.end;
    starts_line = starts_line || token.starts_line;
    if (token.kind == source::TokenKind::comment) {
      result += ' ';
      continue;
    }
    if (std::exchange(starts_line, false)) {
      result.erase(result.find_last_not_of(' ') + 1);
      result += result.empty() ? "" : "\n";
      result += gap.substr(gap.rfind('\n') + 1);
    } else {
      result += gap;
    }
    result += text_of({&token, 1}, unix_text);
  }
  result.erase(result.find_last_not_of(' ') + 1);
  return result + "\n";
}

bool starts_directive(const source::Token& token) { return token.starts_line && token.text == "#"; }

Tokens directive_at(Tokens tokens) {
  assert(!tokens.empty() && starts_directive(tokens.front()));
  std::size_t length = 1;
  while (length < tokens.size() && !tokens[length].starts_line) {
    ++length;
  }
  return tokens.first(length);
}

std::string_view directive_name(Tokens directive) {
  return directive.size() > 1 ? directive[1].text : "";
}

std::vector<Tokens> directives_of(Tokens tokens) {
  std::vector<Tokens> directives;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (starts_directive(tokens[at])) {
      directives.push_back(directive_at(tokens.subspan(at)));
    }
  }
  return directives;
}

bool is_include(Tokens tokens) {
  return tokens.size() > 2 && starts_directive(tokens[0]) && directive_name(tokens) == "include";
}

bool opens_conditional(Tokens directive) {
  return is_one_of(directive_name(directive), {"if", "ifdef", "ifndef"});
}

bool opens_later_arm(Tokens directive) {
  return is_one_of(directive_name(directive), {"else", "elif", "elifdef", "elifndef"});
}

std::string_view text_of(Tokens tokens, const std::string& text) {
  assert(!tokens.empty());
  const auto begin = tokens.front().begin;
  return std::string_view(text).substr(begin, tokens.back().end - begin);
}

std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  for (const auto& token : source::lex(text)) {
    if (token.kind == source::TokenKind::word) {
      words.emplace(token.text);
    }
  }
  return words;
}

}  // namespace twinptx::rewrites::cuts
