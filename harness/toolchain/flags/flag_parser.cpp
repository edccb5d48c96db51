#include "toolchain/flags/flag_parser.h"

#include <cassert>
#include <deque>
#include <functional>

#include "support/shell_words.h"
#include "toolchain/flags/nvcc_words.h"
#include "toolchain/flags/response_files.h"

namespace twinptx::toolchain {
namespace {

// "-Wp,-DA,-UB" hands flags to the preprocessor. Those that write a make rule are of no interest.
Strings preprocessor_words(std::string_view word) {
  const auto items = split(after(word, ","), ',');
  if (items[0].starts_with("-M")) {
    return {};
  }
  return {items.begin(), items.end()};
}

class FlagParser {
 public:
  FlagParser(Family spelling, fs::path directory)
      : spelling_(spelling), directory_(std::move(directory)) {}

  void parse(const Strings& words, int depth) {
    for (Words rest(words.begin(), words.end()); !rest.empty();) {
      auto word = take(rest, "");
      if (word.starts_with('@')) {
        parse(split_command(response_files_.read(word.substr(1), depth)), depth + 1);
      } else if (word.starts_with("-Wp,")) {
        add_preprocessor_words(preprocessor_words(word), depth);
      } else if (word == "-Xpreprocessor" && continues_preprocessing(rest)) {
        add_preprocessor_words({take(rest, word)}, depth);
      } else if (!parse_listed(word, rest, depth) && !word.empty()) {
        flags_.push_back({.spelling = spelling_, .words = {word}});
      }
    }
  }

  Flags finish() && {
    for (const auto* open : {&open_host_flag_, &open_ptxas_flag_}) {
      if (!open->empty()) {
        throw Error("the flag {} needs a value", *open);
      }
    }
    // GCC and clang hand these to the preprocessor after all of their own -D, -U and -I.
    std::ranges::stable_partition(flags_, std::logical_not(), &Flag::is_for_preprocessor);
    return std::move(flags_);
  }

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

  // Whether the next word is a -D, -U or -I, or the value of one.
  [[nodiscard]] bool continues_preprocessing(const Words& rest) const {
    return !rest.empty() &&
           (!open_host_flag_.empty() || is_one_of(rest.front().substr(0, 2), {"-D", "-U", "-I"}));
  }

  bool parse_listed(const std::string& word, Words& rest, int depth) {
    if (spelling_ == Family::clang) {
      return parse_clang(word, rest) || parse_nvcc(word, rest, depth);
    }
    // nvcc can forward GCC's -isystemDIR and -iquoteDIR to the host compiler.
    return parse_nvcc(word, rest, depth) || (word.starts_with("-i") && parse_forwarded(word, rest));
  }

  [[nodiscard]] bool is_path(const Flag& flag) const {
    // A forced include that is not in the directory is sought on the include path.
    if (flag.row->clang == "-include {}" || flag.row->clang == "-imacros {}") {
      return is_file(directory_ / flag.value);
    }
    return flag.row->takes == Takes::path || flag.row->takes == Takes::paths ||
           (flag.row->takes == Takes::program && contains(flag.value, "/"));
  }

  void add(Flag flag) {
    assert(flag.row != nullptr && !flag.words.empty());
    if (is_path(flag)) {
      // A linked header finds its neighbours beside the link, and ccache goes by its link's name.
      const auto path = directory_ / flag.value;
      if (is_file(path)) {
        flag.value = real_path(path.parent_path()) / path.filename();
      } else {
        flag.value = real_path(path);
      }
    }
    flags_.push_back(std::move(flag));
  }

  // nvcc joins the words of all -Xcompiler, and has the host compiler preprocess device code too.
  void add_host_words(const Strings& words, int depth) {
    for (const auto& word : words) {
      if (word == "-Xpreprocessor") {
        awaits_preprocessor_word_ = true;
      } else if (std::exchange(awaits_preprocessor_word_, false)) {
        add_preprocessor_words({word}, depth);
      } else if (!open_host_flag_.empty()) {
        add_host_flag(std::exchange(open_host_flag_, ""), {word});
      } else if (host_flag_takes_word(word)) {
        open_host_flag_ = word;
      } else if (word.starts_with("-Wp,")) {
        add_preprocessor_words(preprocessor_words(word), depth);
      } else if (word.starts_with('@')) {
        add_host_words(split_command(response_files_.read(word.substr(1), depth)), depth + 1);
      } else {
        add_host_flag(word, {});
      }
    }
  }

  void add_preprocessor_words(const Strings& words, int depth) {
    const auto first = flags_.size();
    add_host_words(words, depth);
    for (auto& flag : std::span(flags_).subspan(first)) {
      flag.is_for_preprocessor = true;
    }
  }

  // `value` is the next word, if the flag takes it.
  void add_host_flag(std::string word, Words value) {
    if (word.starts_with("--") && !value.empty()) {
      word += "=" + take(value, word);
    }
    word = with_short_name(word);
    if (word.starts_with("-M")) {
      return;  // twinptx asks for a make rule of its own
    }
    const bool preprocesses = is_one_of(word.substr(0, 2), {"-D", "-U", "-I", "-i", "-B"}) ||
                              word.starts_with("--sysroot");
    if (!preprocesses || !parse_forwarded(word, value)) {
      add({spelling_,
           find_nvcc_flag("Xcompiler"),
           "Xcompiler",
           quote_command({word}),
           {word},
           spelling_ == Family::nvcc});
    }
  }

  bool parse_forwarded(const std::string& word, Words& rest) {
    if (!parse_clang(word, rest)) {
      return false;
    }
    flags_.back().is_forwarded = spelling_ == Family::nvcc;
    return true;
  }

  // ptxas runs in another folder, so its options files are read here.
  void add_ptxas_words(Flag flag, const Strings& words, int depth) {
    for (const auto& word : words) {
      const bool names_file = is_one_of(before(word, "="), {"-optf", "--options-file"});
      if (names_file && !contains(word, "=")) {
        open_ptxas_flag_ = word;
      } else if (names_file || !std::exchange(open_ptxas_flag_, "").empty()) {
        const auto text = response_files_.read(names_file ? after(word, "=") : word, depth);
        add_ptxas_words(flag, split_options_file(text), depth + 1);
      } else {
        flag.value = quote_command({word});
        add(flag);
      }
    }
  }

  bool parse_clang(const std::string& word, Words& rest) {
    return std::ranges::any_of(flag_table(), [&](const FlagRow& row) {
      if (contains(row.clang, "{}")) {
        return match_with_value(row, word, rest);
      }
      return match_whole(row, word, rest);
    });
  }

  // A flag of one or two fixed words.
  bool match_whole(const FlagRow& row, const std::string& word, Words& rest) {
    const auto second = after(row.clang, " ");
    const bool has_second = second.empty() || (!rest.empty() && rest[0] == second);
    if (word.empty() || word != before(row.clang, " ") || !has_second) {
      return false;
    }
    Flag flag{Family::clang, &row, long_name(row), std::string(row.only_value), {word}};
    if (!second.empty()) {
      flag.words.push_back(take(rest, word));
    }
    add(std::move(flag));
    return true;
  }

  bool match_with_value(const FlagRow& row, const std::string& word, Words& rest) {
    const auto prefix = trim(before(row.clang, "{}"));
    if (!word.starts_with(prefix) || is_long_nvcc_flag(word)) {
      return false;
    }
    Flag flag{Family::clang, &row, long_name(row), word.substr(prefix.size()), {word}};
    if (flag.value.empty() && !prefix.ends_with('=')) {
      flag.value = take(rest, word);
      flag.words.push_back(flag.value);
    } else if (flag.value.starts_with('=') && contains(row.clang, " ")) {
      flag.value.erase(0, 1);
    }
    add(std::move(flag));
    return true;
  }

  static std::string long_name(const FlagRow& row) { return std::string(before(row.nvcc, " ")); }

  // "-lineinfo" is not "-l ineinfo".
  static bool is_long_nvcc_flag(std::string_view word) {
    const auto* row = find_nvcc_flag(before(word.substr(1), "="));
    return row != nullptr && before(word, "=").size() > 3 &&
           !row->clang.starts_with(before(word, "="));
  }

  // "-DA" and "-t4", but not "--language".
  static bool is_joined_form(std::string_view word) {
    return word.size() > 2 &&
           (contains("DUIlLO", word.substr(1, 1)) || (word[1] == 't' && is_digit(word[2])));
  }

  bool parse_nvcc(std::string word, Words& rest, int depth) {
    if (is_one_of(word, {"-dc", "--device-c"})) {
      word = "-rdc=true";
    }
    if (!word.starts_with('-') ||
        (spelling_ == Family::clang && host_effect(word) == HostEffect::none)) {
      return false;
    }
    const auto body = std::string_view(word).substr(word.starts_with("--") ? 2 : 1);
    Flag flag{.name = std::string(before(body, "=")),
              .value = std::string(after(body, "=")),
              .words = {word}};
    flag.row = find_nvcc_flag(flag.name);
    if (flag.row == nullptr && is_joined_form(word)) {
      flag.name = body.substr(0, 1);
      flag.value = body.substr(1);
      flag.row = find_nvcc_flag(flag.name);
    }
    if (flag.row == nullptr || (spelling_ == Family::clang && flag.name == "O")) {
      return false;
    }
    if (flag.row->takes != Takes::nothing && flag.value.empty() && !word.ends_with('=')) {
      flag.value = take(rest, word);
      flag.words.push_back(flag.value);
    }
    if (flag.name == "Xcudafe") {
      add_front_end_words(flag);
    } else {
      add_nvcc(flag, depth);
    }
    return true;
  }

  // Most only silence a warning, but one such as --unsigned_chars changes device code.
  void add_front_end_words(Flag flag) {
    for (const auto& word : split_command(replace_all(flag.value, ",", " "))) {
      if (word.starts_with('-')) {
        in_diagnostic_ = is_front_end_diagnostic(word);
      }
      if (!in_diagnostic_) {
        flag.value = word;
        add(flag);
      }
    }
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
    const auto items = list_items(flag);
    if (row.role == Role::host_options) {
      add_host_words(split_command(join(items, " ")), depth);
      return;
    }
    if (row.role == Role::ptxas_options) {
      add_ptxas_words(flag, split_command(join(items, " ")), depth);
      return;
    }
    for (const auto& item : items) {
      flag.value = item;
      if (row.role == Role::options_file) {
        parse(split_options_file(response_files_.read(item, depth)), depth + 1);
      } else {
        add(flag);
      }
    }
  }

  // A comma or a quotation mark in the name of something that exists is part of that name.
  [[nodiscard]] Strings list_items(const Flag& flag) const {
    const auto path = directory_ / flag.value;
    const bool is_whole = flag.row->takes == Takes::paths && (is_folder(path) || is_file(path));
    if (is_whole) {
      return {flag.value};
    }
    return split_nvcc_list(flag.value, *flag.row);
  }

  Family spelling_;
  fs::path directory_;
  ResponseFiles response_files_{directory_};
  Flags flags_;
  // These wait for their values, as in "-Xcompiler -isystem -Xcompiler DIR".
  std::string open_host_flag_;
  std::string open_ptxas_flag_;
  bool awaits_preprocessor_word_ = false;
  bool in_diagnostic_ = false;  // its numbers may follow in the next -Xcudafe
};

}  // namespace

Flags parse_flags(const Strings& words, Family spelling, const fs::path& directory) {
  FlagParser parser(spelling, directory);
  parser.parse(words, 0);
  return std::move(parser).finish();
}

Strings flag_words(const Flags& flags) {
  Strings words;
  const Strings* last = nullptr;
  for (const auto& flag : flags) {
    // Each item of a list is a flag of its own, with the words of the whole list.
    if (last == nullptr || *last != flag.words) {
      append(words, flag.words);
    }
    last = &flag.words;
  }
  return words;
}

}  // namespace twinptx::toolchain
