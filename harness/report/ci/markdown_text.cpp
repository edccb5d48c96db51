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
// backslashes, so only code is safe from those.
std::string markdown_word(std::string_view word) {
  if (word.find_first_of("@#$") != std::string_view::npos || contains(word, "://") ||
      contains(word, "www.") || contains(word, "__") || std::ranges::count(word, ':') > 1) {
    return markdown_code(word);
  }
  std::string escaped;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const char c = word[at];
    const auto is_letter = [&](std::size_t i) {
      return i < word.size() && std::isalnum(static_cast<unsigned char>(word[i])) != 0;
    };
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

// "__launch_bounds__(256, 2)" is one word, so that it becomes one span of code.
Strings words_of(std::string_view text) {
  Strings words;
  for (const auto part : split(text, ' ')) {
    if (!words.empty() && contains(words.back(), "__(") && !contains(words.back(), ")")) {
      words.back() += fmt::format(" {}", part);
    } else {
      words.emplace_back(part);
    }
  }
  return words;
}

std::string markdown_words(std::string_view text) {
  Strings words;
  for (const auto& word : words_of(text)) {
    words.push_back(markdown_word(word));
  }
  return join(words, " ");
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

std::string markdown_prose(std::string_view text) {
  const auto line = clipped(text, 600);
  auto parts = split(line, '`');
  if (parts.size() % 2 == 0) {
    parts = {line};  // a backtick has no partner, so none marks code
  }
  std::string prose;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const bool is_code = at % 2 == 1;
    const auto more = is_code ? markdown_code(parts[at]) : markdown_words(parts[at]);
    // Two spans of code that touched would read as other spans.
    if (prose.ends_with('`') && more.starts_with('`')) {
      prose += ' ';
    }
    prose += more;
  }
  return prose;
}

std::string markdown_block(std::string_view text, std::string_view language) {
  constexpr std::size_t most_lines = 30;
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
