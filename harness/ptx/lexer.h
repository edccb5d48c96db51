// The tokens of PTX.
#pragma once

#include <string>
#include <string_view>

#include "ptx/module.h"
#include "support/error.h"

namespace twinptx::ptx {

// A token is a word (name, directive, opcode with its modifiers, or number), a quoted string or
// one punctuation mark. The end is an empty token.
class Lexer {
 public:
  // Reads `part`, which lies within `file`.
  Lexer(std::string_view file, std::string_view part) : file_(file), rest_(part) {}

  std::string_view peek();
  std::string_view next();
  bool accept(std::string_view token);
  // Punctuation of several marks, such as "<<".
  bool accept_marks(std::string_view marks);
  // ".reg" of ".reg.b32", which inline assembly may write as one word.
  std::string_view modifier();
  void expect(std::string_view token);
  std::int64_t integer();
  std::string_view name();
  // A string, with its quotes.
  std::string_view quoted();
  // Up to the line break, comments included.
  std::string_view rest_of_line();
  // From the '{' that comes next through its matching '}'.
  std::string_view braces();
  // The tokens before the next of `ends`. A brace among them is an error.
  std::string_view up_to(std::initializer_list<std::string_view> ends);
  // Likewise up to the next ';', which is consumed.
  std::string_view statement();

  // Where the last token ended, or the next one starts if it has been looked at.
  [[nodiscard]] const char* position() const { return rest_.data(); }
  [[nodiscard]] Error error(std::string_view problem) const;

 private:
  void skip_blanks();

  std::string_view file_;
  std::string_view rest_;
};

// An identifier or an opcode.
bool is_name(std::string_view token);
// With a digit, or like ".5".
bool starts_number(std::string_view token);
// A decimal, hexadecimal, octal or binary integer, or a float. Nothing if `word` is no number.
std::optional<Term> parse_number(std::string_view word);

}  // namespace twinptx::ptx
