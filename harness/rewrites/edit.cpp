#include "rewrites/edit.h"

#include <cassert>

namespace twinptx::rewrites {
namespace {

bool is_blank(std::string_view text) { return std::ranges::all_of(text, is_space); }

std::string_view gap_before(const Word* word) {
  const auto from = (word - 1)->end;
  return std::string_view(word->file->text()).substr(from, word->begin - from);
}

// The `if`, `for` or `while` whose body starts with `word`, or the `else`.
const Word* owner_of(const Word* word) {
  const auto* owner = word - 1;
  for (int depth = owner->text == ")" ? 1 : 0; depth > 0 && !owner->is_end();) {
    --owner;
    depth += owner->text == ")" ? 1 : 0;
    depth -= owner->text == "(" ? 1 : 0;
  }
  return owner;
}

std::size_t start_of_comment_above(const WordFile& file, std::size_t line) {
  const std::string_view text = file.text();
  for (bool is_in_block = false; line > file.line_start(0);) {
    const auto previous = file.line_start(line - 1);
    const auto words = trim(text.substr(previous, line - previous));
    is_in_block |= words.ends_with("*/") && (words.starts_with("/*") || !contains(words, "/*"));
    if (!is_in_block && !words.starts_with("//")) {
      break;
    }
    is_in_block &= !contains(words, "/*");
    line = previous;
  }
  return line;
}

// The bytes that differ from `wanted` only in blanks, with the empty lines behind them.
std::optional<std::pair<std::size_t, std::size_t>> find_in_any_layout(std::string_view text,
                                                                      std::string wanted) {
  std::erase_if(wanted, is_space);
  std::string squeezed;
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_space(text[at])) {
      squeezed += text[at];
      offsets.push_back(at);
    }
  }
  offsets.push_back(text.size());
  const auto found = squeezed.find(wanted);
  if (found == std::string::npos) {
    return std::nullopt;
  }
  return std::pair(offsets[found], offsets[found + wanted.size()]);
}

}  // namespace

Edit replace(const Span& span, std::string text) {
  if (!span.is_whole()) {
    return {};
  }
  return {span.first->file->path(), span.first->begin, span.last->end, std::move(text)};
}

Edit insert_before(const Word* word, std::string text) {
  auto edit = replace({word, word}, std::move(text));
  edit.end = edit.begin;
  return edit;
}

Edit insert_after(const Word* word, std::string text) {
  auto edit = replace({word, word}, std::move(text));
  edit.begin = edit.end;
  return edit;
}

Edit remove(const Span& span) {
  auto edit = replace(span, "");
  if (!span.is_whole()) {
    return edit;
  }
  const auto& file = *span.first->file;
  const auto* const pragma = file.directive_before(span.first);
  const auto line_end = file.text().find('\n', edit.end);
  if (file.starts_line(span.first) && line_end != std::string::npos &&
      is_blank(std::string_view(file.text()).substr(edit.end, line_end - edit.end))) {
    const bool is_its_own = pragma != nullptr && pragma->is_unroll_pragma();
    edit.begin = file.line_start(is_its_own ? pragma->begin : edit.begin);
    edit.end = line_end + 1;
  }
  return edit;
}

std::string statement_break(const Word* word) {
  if (word->is_end() || !word->file->starts_line(word)) {
    return " ";
  }
  return (word->macro != 0 ? " \\\n" : "\n") + word->file->indent_at(word->begin);
}

Edit replace_statement(const Span& statement, const Strings& statements) {
  if (!statement.is_whole() || statements.empty()) {
    return {};
  }
  const auto* const first = statement.first;
  const auto& file = *first->file;
  const bool is_body = is_one_of((first - 1)->text, {")", "else", "do"});
  if (first->macro != 0) {
    const auto all = join(statements, " ");
    const bool is_whole = is_one_of(statement.last->text, {";", "}"});
    return replace(statement, is_whole ? "{ " + all + " }" : "do { " + all + " } while (0)");
  }
  if (!is_body || statements.size() == 1) {
    return replace(statement, join(statements, statement_break(first)));
  }
  const auto* const owner = owner_of(first);
  if (owner->is_end() || !is_blank(gap_before(first))) {
    return replace(statement, "{ " + join(statements, " ") + " }");
  }
  const auto outer = "\n" + file.indent_at(owner->begin);
  const auto inner = outer + file.indent_step();
  auto edit = replace(statement, " {" + inner + join(statements, inner) + outer + "}");
  edit.begin = (first - 1)->end;
  return edit;
}

Edit unroll_pragma(const Word* loop, std::string_view factor) {
  if (loop->is_end()) {
    return {};
  }
  const auto& file = *loop->file;
  const auto pragma = factor.empty() ? "unroll" : fmt::format("unroll {}", factor);
  if (loop->macro != 0) {
    const auto text = fmt::format("_Pragma(\"{}\")", pragma);
    const bool has_one = (loop - 4)->text == "_Pragma" && contains((loop - 2)->text, "unroll");
    return has_one ? replace({loop - 4, loop - 1}, text)
                   : insert_before(loop, text + statement_break(loop));
  }
  if (const auto* const old = file.directive_before(loop);
      old != nullptr && old->is_unroll_pragma()) {
    return {file.path(), old->begin, old->end, "#pragma " + pragma};
  }
  // Directives stand at the margin unless the file indents its own.
  const auto indent = file.indent_at(loop->begin);
  const bool indents = contains(file.text(), " #pragma") || contains(file.text(), "\t#pragma");
  const auto line = fmt::format("{}#pragma {}\n", indents ? indent : "", pragma);
  if (file.starts_line(loop)) {
    const auto start = file.line_start(loop->begin);
    return {file.path(), start, start, line};
  }
  const auto from = is_blank(gap_before(loop)) ? (loop - 1)->end : loop->begin;
  return {file.path(), from, loop->begin, "\n" + line + indent + file.indent_step()};
}

Edits define_before(const Word* word, const Strings& definitions) {
  if (word->is_end()) {
    return {Edit{}};
  }
  const auto& file = *word->file;
  const auto is_head = [&](const Word* each) {
    const bool follows_call = (each - 1)->text == ")" && file.starts_line(each);
    return !(each - 1)->is_end() && !is_one_of((each - 1)->text, {";", "}", "{"}) &&
           !follows_call && file.directive_before(each) == nullptr;
  };
  while (is_head(word)) {
    --word;
  }
  const auto at = start_of_comment_above(file, file.line_start(word->begin));
  Edits edits;
  std::string text;
  for (const auto& definition : definitions) {
    const auto old = find_in_any_layout(file.text(), definition);
    if (old && old->first < word->begin) {
      continue;
    }
    text += replace_all(definition, "  ", file.indent_step()) + "\n";
    if (old) {
      edits.insert({file.path(), old->first, old->second, ""});
    }
  }
  if (!text.empty()) {
    edits.insert({file.path(), at, at, text});
  }
  return edits;
}

bool are_compatible(const Edits& edits) {
  const Edit* last = nullptr;
  for (const auto& edit : edits) {
    if (edit.file.empty() ||
        (last != nullptr && last->file == edit.file && last->end > edit.begin)) {
      return false;
    }
    last = &edit;
  }
  return true;
}

std::string_view line_ending_at(std::string_view text, std::size_t offset) {
  auto newline = text.find('\n', offset);
  if (newline == std::string_view::npos) {
    newline = text.rfind('\n');
  }
  return newline != std::string_view::npos && text.substr(0, newline).ends_with('\r') ? "\r\n"
                                                                                      : "\n";
}

std::string apply_edits(const Edits& edits, const fs::path& file, std::string_view text) {
  assert(are_compatible(edits));
  std::string edited;
  std::size_t copied = 0;
  for (const auto& edit : edits) {
    if (edit.file == file) {
      edited += text.substr(copied, edit.begin - copied);
      edited +=
          replace_all(replace_all(edit.text, "\r\n", "\n"), "\n", line_ending_at(text, edit.begin));
      copied = edit.end;
    }
  }
  return edited.append(text.substr(copied));
}

}  // namespace twinptx::rewrites
