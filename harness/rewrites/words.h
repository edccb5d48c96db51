// A file as its tokens, for edits that keep its layout. The syntax tree says where a construct
// starts; its end is found here, as libclang gives none within the body of a macro.
//
// The code's words follow one another, with no comment or directive between them. So do those of
// each macro's body. Each such run has `end` words on both sides, which a search that fails
// returns. An edit that is made from one of those is dropped.
#pragma once

#include <map>

#include "source/lexer.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::rewrites {

class WordFile;

struct Word {
  std::string_view text;  // empty at the end of a run
  source::TokenKind kind = source::TokenKind::stray;
  std::size_t begin = 0;
  std::size_t end = 0;
  int macro = 0;  // the number of the #define that holds it, from 1
  const WordFile* file = nullptr;

  [[nodiscard]] bool is_end() const { return text.empty(); }
};

// Both words are a part of it.
struct Span {
  const Word* first = nullptr;
  const Word* last = nullptr;

  // False if a macro has put its ends in different places.
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] std::string text() const;
  // With no blank, so that two can be compared.
  [[nodiscard]] std::string key() const;
  // The first word with this text outside all brackets, or an end.
  [[nodiscard]] const Word* find(std::string_view wanted) const;
};

// Of the directives directly before a word of the code, the unroll pragma or else the last.
struct Directive {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string key;  // as that of a Span: "#pragmaunroll4"

  [[nodiscard]] bool is_unroll_pragma() const {
    return key.starts_with("#pragma") && contains(key, "unroll");
  }
};

class WordFile {
 public:
  WordFile(fs::path path, std::string text);
  WordFile(const WordFile&) = delete;
  WordFile& operator=(const WordFile&) = delete;
  ~WordFile() = default;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const Word* word_at(std::size_t offset) const;
  // The first word behind the macro's name, or an end.
  [[nodiscard]] const Word* macro_named(std::string_view name) const;
  // Null if there is none.
  [[nodiscard]] const Directive* directive_before(const Word* word) const;

  [[nodiscard]] std::size_t line_start(std::size_t offset) const;
  [[nodiscard]] std::string indent_at(std::size_t offset) const;
  [[nodiscard]] bool starts_line(const Word* word) const;
  // One level, as the file has it.
  [[nodiscard]] std::string indent_step() const;

 private:
  void add_run(const std::vector<Word>& run);

  fs::path path_;
  std::string text_;
  std::vector<Word> words_;
  std::map<std::size_t, std::size_t> by_offset_;
  std::map<std::string_view, std::size_t> macros_;  // the offsets of their first words
  std::map<std::size_t, Directive> directives_;     // by the offset of the next word
};

// An end that belongs to no file.
const Word* no_word();

// Of a bracket that opens.
const Word* closing(const Word* open);
// The last word of what starts at `first`. An operand is a postfix expression, with any prefixes.
const Word* operand_end(const Word* first);
const Word* expression_end(const Word* first);
const Word* statement_end(const Word* first);
// What stands between the separators of a bracket.
std::vector<Span> parts_within(const Word* open, std::string_view separator);

// Its text, in parentheses unless `.x` or `[0]` can follow it as it is.
std::string as_operand(const Span& span);

}  // namespace twinptx::rewrites
