#include "rewrites/words.h"

#include <array>

namespace twinptx::rewrites {
namespace {

using source::TokenKind;

// So many words can be skipped with no look at those in between.
constexpr std::size_t end_words = 4;

bool opens(const Word* word) { return is_one_of(word->text, {"(", "[", "{"}); }
bool closes(const Word* word) { return is_one_of(word->text, {")", "]", "}"}); }

// The word that follows, or that follows its closing bracket.
const Word* next_outside(const Word* word) {
  const auto* const last = opens(word) ? closing(word) : word;
  return last->is_end() ? last : last + 1;
}

const Word* primary_end(const Word* first) {
  if (first->text == "(") {
    return closing(first);
  }
  const auto* last = first->text == "::" ? first + 1 : first;
  while (!last->is_end() && is_one_of((last + 1)->text, {"::", "##"})) {
    last += 2;
  }
  if (last->text.ends_with("_cast")) {
    while (!last->is_end() && last->text != "(") {
      ++last;
    }
    return closing(last);
  }
  return last;
}

}  // namespace

bool Span::is_whole() const {
  return !first->is_end() && !last->is_end() && first->file == last->file &&
         first->macro == last->macro && first <= last;
}

std::string Span::text() const {
  return is_whole() ? first->file->text().substr(first->begin, last->end - first->begin) : "";
}

std::string Span::key() const {
  std::string key;
  for (const auto* word = first; is_whole() && word <= last; ++word) {
    key += word->text;
  }
  return key;
}

const Word* Span::find(std::string_view wanted) const {
  for (const auto* word = first; is_whole() && !word->is_end() && word <= last;
       word = next_outside(word)) {
    if (word->text == wanted) {
      return word;
    }
  }
  return no_word();
}

WordFile::WordFile(fs::path path, std::string text)
    : path_(std::move(path)), text_(std::move(text)), words_(end_words) {
  std::vector<Word> code;
  std::vector<std::vector<Word>> directives;
  bool is_in_directive = false;
  bool is_first_on_line = true;
  for (const auto& token : source::lex(text_)) {
    is_first_on_line |= token.starts_line;
    if (token.kind == TokenKind::comment) {
      continue;
    }
    if (std::exchange(is_first_on_line, false)) {
      is_in_directive = token.text == "#";
      directives.resize(directives.size() + (is_in_directive ? 1 : 0));
    }
    const int macro = is_in_directive ? static_cast<int>(directives.size()) : 0;
    auto& run = is_in_directive ? directives.back() : code;
    run.push_back({token.text, token.kind, token.begin, token.end, macro, this});
  }
  add_run(code);
  for (const auto& words : directives) {
    const auto next = std::ranges::upper_bound(code, words[0].begin, {}, &Word::begin);
    if (next != code.end() && !directives_[next->begin].is_unroll_pragma()) {
      directives_[next->begin] = {words.front().begin, words.back().end,
                                  Span{&words.front(), &words.back()}.key()};
    }
    if (words.size() > 3 && words[1].text == "define") {
      macros_[words[2].text] = words[3].begin;
      add_run({words.begin() + 3, words.end()});
    }
  }
}

void WordFile::add_run(const std::vector<Word>& run) {
  for (const auto& word : run) {
    by_offset_[word.begin] = words_.size();
    words_.push_back(word);
  }
  words_.resize(words_.size() + end_words);
}

const Word* WordFile::word_at(std::size_t offset) const {
  // clang counts a line splice that directly precedes a token as a part of it.
  const auto found = by_offset_.find(text_.find_first_not_of("\\\r\n", offset));
  return found == by_offset_.end() ? no_word() : &words_[found->second];
}

const Word* WordFile::macro_named(std::string_view name) const {
  const auto found = macros_.find(name);
  return found == macros_.end() ? no_word() : word_at(found->second);
}

const Directive* WordFile::directive_before(const Word* word) const {
  const auto found = directives_.find(word->begin);
  return found == directives_.end() ? nullptr : &found->second;
}

std::size_t WordFile::line_start(std::size_t offset) const {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto newline = offset == 0 ? std::string::npos : text_.rfind('\n', offset - 1);
  if (newline != std::string::npos) {
    return newline + 1;
  }
  return text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
}

std::string WordFile::indent_at(std::size_t offset) const {
  const auto start = line_start(offset);
  return text_.substr(start, text_.find_first_not_of(" \t", start) - start);
}

bool WordFile::starts_line(const Word* word) const {
  return line_start(word->begin) + indent_at(word->begin).size() == word->begin;
}

std::string WordFile::indent_step() const {
  for (const auto* word = &words_[end_words]; !word->is_end(); ++word) {
    const auto* const next = word + 1;
    if (word->text == "{" && !next->is_end() && starts_line(next)) {
      const auto outer = indent_at(word->begin);
      const auto inner = indent_at(next->begin);
      if (outer.empty() && !inner.empty()) {
        return inner;
      }
    }
  }
  return "  ";
}

const Word* no_word() {
  static constexpr std::array<Word, 2 * end_words + 1> ends{};
  return &ends[end_words];
}

const Word* closing(const Word* open) {
  int depth = 0;
  for (const auto* word = open; opens(open) && !word->is_end(); ++word) {
    depth += opens(word) ? 1 : 0;
    depth -= closes(word) ? 1 : 0;
    if (depth == 0) {
      return word;
    }
  }
  return no_word();
}

const Word* operand_end(const Word* first) {
  while (is_one_of(first->text, {"*", "&", "-", "+", "~", "!"})) {
    ++first;
  }
  const auto* last = primary_end(first);
  while (!last->is_end()) {
    const auto* const next = last + 1;
    const bool was_cast = last->text == ")" && first->text == "(" && closing(first) == last &&
                          (next->kind == TokenKind::word || next->kind == TokenKind::number);
    if (is_one_of(next->text, {"[", "("})) {
      last = closing(next);
    } else if (is_one_of(next->text, {".", "->"})) {
      last = primary_end(next + 1);
    } else {
      return was_cast ? operand_end(next) : last;
    }
  }
  return no_word();
}

const Word* expression_end(const Word* first) {
  const auto* last = no_word();
  for (const auto* word = first;
       !word->is_end() && !closes(word) && !is_one_of(word->text, {";", ","});
       word = next_outside(word)) {
    last = opens(word) ? closing(word) : word;
  }
  return last;
}

const Word* statement_end(const Word* first) {
  if (first->text == "{") {
    return closing(first);
  }
  if (is_one_of(first->text, {"if", "for", "while", "switch"})) {
    const auto* const head = closing(first + ((first + 1)->text == "constexpr" ? 2 : 1));
    const auto* const last = head->is_end() ? head : statement_end(head + 1);
    return first->text == "if" && (last + 1)->text == "else" ? statement_end(last + 2) : last;
  }
  // The last statement of a macro may lack its semicolon.
  const auto* last = no_word();
  for (const auto* word = first; !word->is_end() && !closes(word) && last->text != ";";
       word = next_outside(word)) {
    last = opens(word) ? closing(word) : word;
  }
  return last;
}

std::vector<Span> parts_within(const Word* open, std::string_view separator) {
  std::vector<Span> parts;
  const auto* const close = closing(open);
  for (const auto* first = open + 1; !close->is_end() && first <= close;) {
    const auto* const next = Span{first, close - 1}.find(separator);
    parts.push_back({first, (next->is_end() ? close : next) - 1});
    first = parts.back().last + 2;
  }
  return parts;
}

std::string as_operand(const Span& span) {
  const bool is_postfix = operand_end(span.first) == span.last &&
                          (span.first->kind == TokenKind::word || closing(span.first) == span.last);
  // A lone word in a macro may be a parameter, and so anything.
  const bool may_be_parameter = span.first->macro != 0 && span.first == span.last;
  return is_postfix && !may_be_parameter ? span.text() : "(" + span.text() + ")";
}

}  // namespace twinptx::rewrites
