#include "toolchain/flag_parser.h"

#include <deque>

#include "support/shell_words.h"

namespace twinptx::toolchain {
namespace {

constexpr int deepest_response_file = 16;
constexpr int most_response_files = 1000;

// nvcc splits at commas outside of double quotes, and a backslash escapes the next character.
Strings split_nvcc_list(std::string_view list, bool keep_quotes) {
  Strings items(1);
  bool quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    quoted = quoted != (c == '"');
    if (c == ',' && !quoted) {
      items.emplace_back();
    } else if (c != '"' || keep_quotes) {
      items.back() += c == '\\' && at + 1 < list.size() ? list[++at] : c;
    }
  }
  std::erase(items, "");
  return items;
}

class FlagParser {
 public:
  FlagParser(Family spelling, fs::path directory)
      : spelling_(spelling), directory_(std::move(directory)) {}

  void parse(const Strings& words, int depth) {
    for (Words rest(words.begin(), words.end()); !rest.empty();) {
      auto word = take(rest, "");
      if (word.starts_with('@')) {
        expand(word.substr(1), depth);
      } else if (!(spelling_ == Family::clang && parse_clang(word, rest)) &&
                 !parse_nvcc(word, rest, depth)) {
        flags_.push_back({.spelling = spelling_, .words = {word}});
      }
    }
  }

  Flags finish() && { return std::move(flags_); }

 private:
  using Words = std::deque<std::string>;

  static std::string take(Words& rest, std::string_view flag) {
    if (rest.empty()) {
      throw Error("the flag {} needs a value", flag);
    }
    auto word = std::move(rest.front());
    rest.pop_front();
    return word;
  }

  void expand(const fs::path& file, int depth) {
    if (depth >= deepest_response_file || ++response_files_ > most_response_files) {
      throw Error("response files nest more than {} deep, or number more than {}, at {}",
                  deepest_response_file, most_response_files, file);
    }
    parse(split_command(read_text(directory_ / file)), depth + 1);
  }

  void add(Flag flag) {
    if (flag.row != nullptr &&
        (flag.row->takes == Takes::path || flag.row->takes == Takes::paths)) {
      // A forced include that is not in the directory is sought on the include path.
      const auto path = directory_ / flag.value;
      flag.value =
          flag.row->clang != "-include {}" || is_file(path) ? real_path(path).string() : flag.value;
    }
    flags_.push_back(std::move(flag));
  }

  bool parse_clang(const std::string& word, Words& rest) {
    for (const auto& row : flag_table()) {
      const auto prefix = trim(before(row.clang, "{}"));
      const bool has_value = contains(row.clang, "{}");
      const auto pattern = split_command(row.clang);
      if (!has_value && !pattern.empty() &&
          pattern.size() <= std::min<std::size_t>(rest.size() + 1, 2) && word == pattern[0] &&
          (pattern.size() == 1 || rest[0] == pattern[1])) {
        rest.erase(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(pattern.size() - 1));
        add({Family::clang, &row, long_name(row), std::string(row.only_value), pattern});
        return true;
      }
      if (has_value && word.starts_with(prefix) && !is_long_nvcc_flag(word)) {
        Flag flag{Family::clang, &row, long_name(row), word.substr(prefix.size()), {word}};
        if (flag.value.empty()) {
          flag.words.push_back(flag.value = take(rest, word));
        }
        add(std::move(flag));
        return true;
      }
    }
    return false;
  }

  static std::string long_name(const FlagRow& row) { return std::string(before(row.nvcc, " ")); }

  // "-lineinfo" is not "-l ineinfo".
  static bool is_long_nvcc_flag(std::string_view word) {
    const auto* row = find_nvcc_flag(before(word.substr(1), "="));
    return row != nullptr && before(word, "=").size() > 3 &&
           !row->clang.starts_with(before(word, "="));
  }

  bool parse_nvcc(std::string word, Words& rest, int depth) {
    word = is_one_of(word, {"-dc", "--device-c"}) ? "-rdc=true" : word;
    if (!word.starts_with('-') ||
        (spelling_ == Family::clang && host_effect(word) == HostEffect::none)) {
      return false;
    }
    const auto body = std::string_view(word).substr(word.starts_with("--") ? 2 : 1);
    Flag flag{.name = std::string(before(body, "=")),
              .value = std::string(after(body, "=")),
              .words = {word}};
    flag.row = find_nvcc_flag(flag.name);
    if (flag.row == nullptr && body.size() > 1 && contains("DUIlLO", body.substr(0, 1))) {
      flag.name = body.substr(0, 1);
      flag.value = body.substr(1);
      flag.row = find_nvcc_flag(flag.name);
    }
    if (flag.row == nullptr || (spelling_ == Family::clang && flag.name == "O")) {
      return false;
    }
    if (flag.row->takes != Takes::nothing && flag.value.empty() && !word.ends_with('=')) {
      flag.words.push_back(flag.value = take(rest, word));
    }
    add_nvcc(flag, depth);
    return true;
  }

  void add_nvcc(Flag flag, int depth) {
    const auto& row = *flag.row;
    if (row.takes != Takes::list && row.takes != Takes::paths) {
      flag.row = find_nvcc_flag(flag.name, flag.value);
      if (flag.row == nullptr) {
        throw Error("{} takes true or false", flag.words[0]);
      }
      add(flag);
      return;
    }
    for (const auto& item : split_nvcc_list(std::string(flag.value), row.clang == "-D{}")) {
      flag.value = item;
      if (row.role == Role::options_file) {
        expand(item, depth);
      } else {
        add(flag);
      }
    }
  }

  Family spelling_;
  fs::path directory_;
  Flags flags_;
  int response_files_ = 0;
};

// Of "arch=compute_80,code=[sm_86,compute_80]" only the code is built.
void add_architectures(std::string_view value, Strings& archs) {
  std::string list(contains(value, "code=") ? before(after(value, "code="), ",arch=") : value);
  std::erase_if(list, [](char c) { return contains("[]\"\\ ", {&c, 1}); });
  for (const auto item : split(list, ',')) {
    const bool is_virtual = item.starts_with("compute_") || item.starts_with("lto_");
    add_unique(archs, is_virtual ? fmt::format("sm_{}", after(item, "_")) : std::string(item));
  }
}

}  // namespace

Flags parse_flags(const Strings& words, Family spelling, const fs::path& directory) {
  FlagParser parser(spelling, directory);
  parser.parse(words, 0);
  return std::move(parser).finish();
}

Strings flag_architectures(const Flags& flags) {
  const auto is_code = [](const Flag& flag) { return is_one_of(flag.name, {"code", "gpu-code"}); };
  const bool has_code = std::ranges::any_of(flags, is_code);
  Strings archs;
  for (const auto& flag : flags) {
    // With -code, -arch only names the virtual architecture.
    if (flag.row != nullptr && flag.row->role == Role::architecture &&
        !(has_code && is_one_of(flag.name, {"arch", "gpu-architecture"}))) {
      add_architectures(flag.value, archs);
    }
  }
  return archs;
}

}  // namespace twinptx::toolchain
