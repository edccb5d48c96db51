// A user's source or header, sorted into code, comments and preprocessor lines.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"
#include "source/lexer.h"

namespace twinptx::source {

using Tokens = std::span<const Token>;

struct Comment {
  std::string_view text;  // with its `//`, or its `/*` and `*/`
  int line = 0;
  bool is_disabled = false;  // by `#if 0`
};

struct PreprocessorLine {
  std::string_view name;         // "if", "define"
  std::vector<Token> arguments;  // all that follows the name, less comments
  int first_line = 0;
  int last_line = 0;
  std::size_t next_token = 0;       // the index in SourceFile::tokens() of the code that follows
  bool ends_disabled_code = false;  // the arm above it has code, and is ruled out

  [[nodiscard]] bool opens_conditional() const;
  [[nodiscard]] bool opens_later_arm() const;  // #else, and every kind of #elif
  [[nodiscard]] bool closes_conditional() const { return name == "endif"; }
};

// Its tokens point into it, so it is neither copied nor moved.
class SourceFile {
 public:
  explicit SourceFile(std::string text);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() = default;

  // Empty if the file has no such line.
  [[nodiscard]] std::string_view line(int number) const;
  [[nodiscard]] int line_count() const { return static_cast<int>(lines_.size()); }

  // The words, numbers and punctuators outside preprocessor lines. Every arm of a conditional is
  // there, but for those that `#if 0` or `#if 1` rules out.
  [[nodiscard]] Tokens tokens() const { return tokens_; }
  // The index of the first of them that is on this line or below it.
  [[nodiscard]] std::size_t first_token_from(int line) const;
  [[nodiscard]] Tokens tokens_on(int line) const;

  [[nodiscard]] const std::vector<Comment>& comments() const { return comments_; }
  // Of an arm that is ruled out, only the conditionals are there.
  [[nodiscard]] const std::vector<PreprocessorLine>& preprocessor_lines() const {
    return preprocessor_lines_;
  }

 private:
  std::vector<Token> lex_and_splice();

  std::string text_;
  std::deque<std::string> spliced_;  // the text of tokens that a line splice runs through
  std::vector<std::string_view> lines_;
  std::vector<Token> tokens_;
  std::vector<Comment> comments_;
  std::vector<PreprocessorLine> preprocessor_lines_;
};

// By path.
using SourceFiles = std::map<std::string, SourceFile>;

// Empty if the file is not among `files`.
std::string source_line(const SourceFiles& files, const Location& location);

}  // namespace twinptx::source
