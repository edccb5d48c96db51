#include "toolchain/flags/nvcc_words.h"

#include "support/error.h"

namespace twinptx::toolchain {
namespace {

// Drops the double quotes that no backslash precedes.
std::string without_quotes(std::string_view word) {
  std::string plain;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (word[at] == '\\') {
      plain += word.substr(at++, 2);
    } else if (word[at] != '"') {
      plain += word[at];
    }
  }
  return plain;
}

}  // namespace

Strings split_nvcc_list(std::string_view list, const FlagRow& row) {
  const bool keep_quotes = row.clang == "-D{}" || row.role == Role::host_options;
  Strings items(1);
  bool quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    quoted = quoted != (c == '"');
    if (c == ',' && !quoted) {
      items.emplace_back();
    } else if (c != '"' || keep_quotes) {
      const bool escapes = c == '\\' && row.takes != Takes::paths && at + 1 < list.size();
      if (escapes) {
        ++at;
      }
      items.back() += list[at];
    }
  }
  std::erase(items, "");
  return items;
}

Strings split_options_file(std::string_view text) {
  Strings words(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    quoted = quoted != (text[at] == '"');
    if (is_space(text[at]) && !quoted) {
      words.emplace_back();
    } else {
      if (text[at] == '\\' && at + 1 < text.size()) {
        ++at;
      }
      words.back() += text[at];
    }
  }
  if (quoted) {
    throw Error("a quotation mark is not closed in: {}", words.back().substr(0, 200));
  }
  std::erase_if(words, [](const std::string& word) { return trim(word).empty(); });
  std::ranges::transform(words, words.begin(), without_quotes);
  return words;
}

Strings split_nvcc_variable(std::string_view text) {
  Strings words(1);
  bool quoted = false;
  for (const char c : text) {
    quoted = quoted != (c == '"');
    if (is_space(c) && !quoted) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  bool is_macro = false;
  for (auto& word : words) {
    if (!is_macro && !is_macro_option(word)) {
      word = without_quotes(word);
    }
    is_macro = is_one_of(word, {"-D", "--define-macro"});
  }
  return words;
}

}  // namespace twinptx::toolchain
