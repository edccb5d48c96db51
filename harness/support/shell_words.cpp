#include "support/shell_words.h"

#include "support/error.h"

namespace twinptx {
namespace {

std::string quote_word(const std::string& word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
    return is_word(c) || contains("-+=/.,:@%", {&c, 1});
  });
  if (plain) {
    return word;
  }
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

// Appends the quoted text that starts at line[at], and returns the position of the closing quote.
std::size_t read_quoted(std::string_view line, std::size_t at, std::string& word) {
  const char quote = line[at];
  for (++at; at < line.size() && line[at] != quote; ++at) {
    if (quote == '"' && line[at] == '\\' && contains("\"\\$`", line.substr(at + 1, 1))) {
      ++at;
    }
    word += line.substr(at, 1);
  }
  if (at >= line.size()) {
    throw Error("a quotation mark is not closed in: {}", line.substr(0, 200));
  }
  return at;
}

// Empty if the text starts with none.
std::string_view operator_at(std::string_view text, bool in_flag) {
  for (const std::string_view word : {"\n", ";", "&&", "||", "|"}) {
    if (text.starts_with(word) && (!in_flag || word == "\n")) {
      return word;
    }
  }
  return "";
}

Strings split_words(std::string_view line, bool has_operators) {
  Strings words;
  bool in_word = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at, 2) == "\\\n" || line.substr(at, 3) == "\\\r\n") {
      at = line.find('\n', at);
      continue;
    }
    const bool in_flag = in_word && words.back().starts_with('-');
    const auto word = has_operators ? operator_at(line.substr(at), in_flag) : "";
    if (!word.empty()) {
      words.emplace_back(word);
      at += word.size() - 1;
      in_word = false;
      continue;
    }
    if (is_space(line[at])) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    if (line[at] == '"' || line[at] == '\'') {
      at = read_quoted(line, at, words.back());
    } else {
      if (line[at] == '\\') {
        ++at;
      }
      words.back() += line.substr(at, 1);
    }
  }
  return words;
}

}  // namespace

std::string quote_command(const Strings& arguments) {
  Strings words;
  std::ranges::transform(arguments, std::back_inserter(words), quote_word);
  return join(words, " ");
}

Strings split_command(std::string_view line) { return split_words(line, false); }

Strings split_script(std::string_view script) { return split_words(script, true); }

}  // namespace twinptx
