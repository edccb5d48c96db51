// The only file that includes clang's C++ headers, which are slow to compile.
#include "source/lexer.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>

namespace twinptx::source {
namespace {

clang::LangOptions modern_cxx() {
  clang::LangOptions options;
  options.CPlusPlus = true;
  options.CPlusPlus11 = true;
  options.CPlusPlus14 = true;
  options.CPlusPlus17 = true;
  options.CPlusPlus20 = true;
  options.Digraphs = true;
  options.LineComment = true;
  options.RawStringLiterals = true;
  return options;
}

TokenKind kind_of(clang::tok::TokenKind kind) {
  if (kind == clang::tok::raw_identifier) {
    return TokenKind::word;
  }
  if (kind == clang::tok::numeric_constant) {
    return TokenKind::number;
  }
  if (kind == clang::tok::comment) {
    return TokenKind::comment;
  }
  if (clang::tok::isLiteral(kind)) {
    return TokenKind::literal;
  }
  if (clang::tok::getPunctuatorSpelling(kind) != nullptr) {
    return TokenKind::punctuator;
  }
  return TokenKind::stray;
}

// clang counts a line splice that directly precedes a token as a part of it.
std::string_view without_leading_splices(std::string_view text) {
  while (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
    text.remove_prefix(text.find('\n') + 1);
  }
  return text;
}

}  // namespace

std::vector<Token> lex(const std::string& text) {
  static const clang::LangOptions options = modern_cxx();
  // The lexer relies on the NUL that follows the bytes of a std::string.
  const char* const begin = text.c_str();
  clang::Lexer lexer(clang::SourceLocation(), options, begin, begin, begin + text.size());
  lexer.SetCommentRetentionState(true);

  std::vector<Token> tokens;
  const char* counted = begin;
  int line = 1;
  clang::Token raw;
  for (lexer.LexFromRawLexer(raw); raw.isNot(clang::tok::eof); lexer.LexFromRawLexer(raw)) {
    const char* const end = lexer.getBufferLocation();
    auto spelling = without_leading_splices({end - raw.getLength(), end});
    line += static_cast<int>(std::count(counted, spelling.data(), '\n'));
    counted = spelling.data();

    const auto kind = kind_of(raw.getKind());
    if (kind == TokenKind::punctuator) {
      spelling = clang::tok::getPunctuatorSpelling(raw.getKind());
    }
    tokens.push_back({kind, raw.isAtStartOfLine(), line, spelling,
                      static_cast<std::size_t>(counted - begin),
                      static_cast<std::size_t>(end - begin)});
  }
  return tokens;
}

}  // namespace twinptx::source
