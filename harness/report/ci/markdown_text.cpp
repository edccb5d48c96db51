#include "report/ci/markdown_text.h"

#include "report/common/plain_text.h"

namespace twinptx::report {
namespace {

// More backticks than `text` has in a row.
std::string fence_for(std::string_view text, std::size_t least) {
  std::string fence(least, '`');
  while (contains(text, fence)) {
    fence += '`';
  }
  return fence;
}

// GitHub finds mentions, issue numbers, addresses, formulas and emoji after it has read the
// backslashes, so only code is safe from those. Names with "__" simply read better as code.
bool needs_code_span(std::string_view word) {
  return word.find_first_of("@#$") != std::string_view::npos || contains(word, "://") ||
         contains(word, "www.") || contains(word, "GH-") || contains(word, "__") ||
         std::ranges::count(word, ':') > 1;
}

std::string escaped_word(std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < word.size() && std::isalnum(static_cast<unsigned char>(word[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const char c = word[at];
    const bool is_inner_underscore = c == '_' && is_letter(at - 1) && is_letter(at + 1);
    if (c == '<') {
      escaped += "&lt;";
    } else if (contains("\\`*_[]>~&", {&c, 1}) && !is_inner_underscore) {
      escaped += {'\\', c};
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::int64_t open_parentheses(std::string_view text) {
  return std::ranges::count(text, '(') - std::ranges::count(text, ')');
}

// Without the punctuation of the sentence around it.
std::string_view bare_word(std::string_view word) {
  while (!word.empty()) {
    const bool closes_remark = word.ends_with(')') && open_parentheses(word) < 0;
    const bool is_remark = word.starts_with('(') && word.find(')') == word.size() - 1;
    if (closes_remark ||
        (contains(",.;:", word.substr(word.size() - 1)) && !word.ends_with(".."))) {
      word.remove_suffix(1);
    } else if (word.starts_with('(') && (is_remark || open_parentheses(word) > 0)) {
      word.remove_prefix(1);
    } else {
      break;
    }
  }
  return word;
}

std::string markdown_word(std::string_view word) {
  const auto bare = bare_word(word);
  if (bare.empty() || !needs_code_span(word)) {
    return escaped_word(word);
  }
  const std::string_view opening(word.begin(), bare.begin());
  const std::string_view closing(bare.end(), word.end());
  return fmt::format("{}{}{}", opening, markdown_code(bare), closing);
}

// The length of the first word. Blanks within a C++ name do not end it, so that "ns::k<int, 2>" or
// "__launch_bounds__(256, 2)" can become one span of code.
std::size_t word_length(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool is_in_name = depth > 0 || (at > 0 && (is_word(text[at - 1]) || text[at - 1] == '>'));
    if (((c == '<' || c == '(') && is_in_name) || text.substr(at).starts_with("(anonymous ")) {
      ++depth;
    } else if ((c == '>' || c == ')') && depth > 0) {
      --depth;
    } else if (c == ' ' && depth == 0) {
      return at;
    }
  }
  return depth == 0 ? text.size() : before(text, " ").size();
}

std::string markdown_words(std::string_view text) {
  std::string words;
  while (!text.empty()) {
    const auto length = std::max<std::size_t>(word_length(text), 1);
    words += markdown_word(text.substr(0, length));
    text.remove_prefix(length);
  }
  return words;
}

// Two spans of code that touched would read as other spans.
void append_markdown(std::string& text, std::string_view more) {
  if (text.ends_with('`') && more.starts_with('`')) {
    text += ' ';
  }
  text += more;
}

// A cut within a span of code leaves it closed.
std::string clipped_prose(std::string_view text) {
  auto line = clipped(text, 600);
  const auto backticks = std::ranges::count(line, '`');
  if (backticks % 2 == 1 && backticks < std::ranges::count(text, '`')) {
    line += '`';
  }
  return line;
}

}  // namespace

std::string markdown_code(std::string_view text) {
  const auto line = clipped(text, 300);
  if (line.empty()) {
    return "";
  }
  const auto fence = fence_for(line, 1);
  if (fence.size() == 1) {
    return fence + line + fence;
  }
  return fmt::format("{0} {1} {0}", fence, line);  // the text may start or end with a backtick
}

bool has_code_span(std::string_view text) { return contains(after(text, "`"), "`"); }

std::string markdown_prose(std::string_view text) {
  const auto line = clipped_prose(text);
  std::string_view rest = line;
  std::string prose;
  while (has_code_span(rest)) {
    append_markdown(prose, markdown_words(before(rest, "`")));
    rest = after(rest, "`");
    append_markdown(prose, markdown_code(before(rest, "`")));
    rest = after(rest, "`");
  }
  append_markdown(prose, markdown_words(rest));
  return prose;
}

std::string markdown_line(std::string_view text) {
  auto prose = markdown_prose(trim(text));
  // "- a", "+ a" and "1. a" would each start a list.
  const auto mark = prose.find_first_not_of("0123456789");
  if (mark != std::string::npos && contains("-+.)", prose.substr(mark, 1))) {
    prose.insert(mark, "\\");
  }
  return prose;
}

std::string markdown_block(std::string_view text, std::string_view language,
                           std::size_t most_lines) {
  const auto all = split_lines(text);
  std::string lines;
  for (std::size_t at = 0; at < std::min(all.size(), most_lines); ++at) {
    lines += clipped(all[at], 200) + "\n";
  }
  if (all.size() > most_lines) {
    lines += fmt::format("... and {} more lines\n", all.size() - most_lines);
  }
  return fmt::format("{0}{1}\n{2}{0}\n", fence_for(lines, 3), language, lines);
}

// A bar ends a cell even within code, unless it is escaped.
std::string markdown_row(const Strings& cells) {
  std::string row = "|";
  for (const auto& cell : cells) {
    row += fmt::format(" {} |", replace_all(cell, "|", "\\|"));
  }
  return row + "\n";
}

}  // namespace twinptx::report
