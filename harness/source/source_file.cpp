#include "source/source_file.h"

#include <algorithm>
#include <cassert>

#include "source/conditionals.h"
#include "support/text.h"

namespace twinptx::source {
namespace {

bool is_code(const Token& token) {
  return token.kind == TokenKind::word || token.kind == TokenKind::number ||
         token.kind == TokenKind::punctuator;
}

// The lines of a block comment are told apart by their numbers, so it keeps them all.
bool needs_splicing(const Token& token) {
  const bool is_line_comment = token.kind == TokenKind::comment && !token.text.starts_with("/*");
  return (is_code(token) || is_line_comment) && contains(token.text, "\n");
}

// The tokens up to the end of the line, which splices and block comments may put off.
Tokens first_logical_line(Tokens tokens) {
  assert(!tokens.empty());
  const auto next = std::ranges::find_if(tokens.subspan(1), &Token::starts_line);
  return {tokens.begin(), next};
}

std::optional<PreprocessorLine> as_preprocessor_line(Tokens line) {
  const auto is_comment = [](const Token& token) { return token.kind == TokenKind::comment; };
  const auto hash = std::ranges::find_if_not(line, is_comment);
  if (hash == line.end() || hash->text != "#") {
    return std::nullopt;
  }
  PreprocessorLine result{.first_line = hash->line, .last_line = line.back().line};
  for (const auto& token : Tokens(hash + 1, line.end())) {
    if (is_comment(token)) {
      continue;
    }
    if (result.name.empty()) {
      result.name = token.text;
    } else {
      result.arguments.push_back(token);
    }
  }
  return result;
}

}  // namespace

bool PreprocessorLine::opens_conditional() const {
  return is_one_of(name, {"if", "ifdef", "ifndef"});
}

bool PreprocessorLine::opens_later_arm() const {
  return is_one_of(name, {"else", "elif", "elifdef", "elifndef"});
}

SourceFile::SourceFile(std::string text) : text_(std::move(text)), lines_(split_lines(text_)) {
  const auto all = lex_and_splice();
  DisabledArms disabled;
  bool has_disabled_code = false;
  for (Tokens rest = all; !rest.empty();) {
    const auto line = first_logical_line(rest);
    rest = rest.subspan(line.size());

    auto preprocessor_line = as_preprocessor_line(line);
    if (preprocessor_line) {
      disabled.follow(*preprocessor_line);
    }
    for (const auto& token : line) {
      if (token.kind == TokenKind::comment) {
        comments_.push_back({token.text, token.line, disabled.is_inside()});
      } else if (is_code(token) && !preprocessor_line && disabled.is_inside()) {
        has_disabled_code = true;
      } else if (is_code(token) && !preprocessor_line) {
        tokens_.push_back(token);
      }
    }
    if (preprocessor_line && (is_conditional(*preprocessor_line) || !disabled.is_inside())) {
      preprocessor_line->next_token = tokens_.size();
      preprocessor_line->ends_disabled_code = std::exchange(has_disabled_code, false);
      preprocessor_lines_.push_back(std::move(*preprocessor_line));
    }
  }
}

std::vector<Token> SourceFile::lex_and_splice() {
  auto tokens = lex(text_);
  for (auto& token : tokens) {
    if (needs_splicing(token)) {
      const auto joined = replace_all(token.text, "\\\r\n", "");
      token.text = spliced_.emplace_back(replace_all(joined, "\\\n", ""));
    }
  }
  return tokens;
}

std::string_view SourceFile::line(int number) const {
  if (number < 1 || number > line_count()) {
    return "";
  }
  return lines_[static_cast<std::size_t>(number) - 1];
}

std::size_t SourceFile::first_token_from(int line) const {
  const auto first = std::ranges::lower_bound(tokens_, line, {}, &Token::line);
  return static_cast<std::size_t>(first - tokens_.begin());
}

Tokens SourceFile::tokens_on(int line) const {
  const auto found = std::ranges::equal_range(tokens_, line, {}, &Token::line);
  return {found.begin(), found.end()};
}

std::string source_line(const SourceFiles& files, const Location& location) {
  const auto file = files.find(location.file);
  if (file == files.end()) {
    return "";
  }
  return std::string(file->second.line(location.line));
}

}  // namespace twinptx::source
