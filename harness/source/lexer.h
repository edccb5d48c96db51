// Splits C++ text into tokens with clang's raw lexer, which includes nothing and expands nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx::source {

enum class TokenKind : std::uint8_t {
  word,  // an identifier or a keyword
  number,
  literal,  // a string or a character, with its prefix and suffix
  punctuator,
  comment,
  stray,  // no token of C++, such as the apostrophe of `#error don't` with the rest of its line
};

struct Token {
  TokenKind kind = TokenKind::stray;
  bool starts_line = false;  // a line splice starts no new line
  int line = 0;              // on which it begins, from 1
  std::string_view text;     // a punctuator has its usual spelling: `{` also for `<%`
  std::size_t begin = 0;     // its bytes in the text
  std::size_t end = 0;
};

// The tokens point into `text`. Any bytes are accepted.
std::vector<Token> lex(const std::string& text);

}  // namespace twinptx::source
