#include "toolchain/nvcc_shell.h"

#include <iconv.h>

#include "support/error.h"
#include "support/shell_words.h"
#include "toolchain/flags/flag_table.h"

namespace twinptx::toolchain {
namespace {

bool is_safe_in_quotes(const std::string& text) {
  return text.find_first_of("$`\"\\\n") == std::string::npos;
}

// In line information, nvcc writes a question mark for each byte that is not UTF-8.
bool is_utf8(std::string text) {
  auto* converter = iconv_open("UTF-8", "UTF-8");
  auto copy = text;
  char* from = text.data();
  char* to = copy.data();
  auto left = text.size();
  auto room = left;
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  return left == 0;
}

bool passes_unharmed(const std::string& path) { return is_safe_in_quotes(path) && is_utf8(path); }

bool is_plain_word(const std::string& word) { return quote_command({word}) == word; }

[[noreturn]] void refuse(const std::string& text) {
  throw Error("{} holds shell syntax, which nvcc would hand to a shell", quote_command({text}));
}

// nvcc puts a macro in double quotes and escapes the quotes in it, but nothing else.
std::string escape_macro(const std::string& macro) {
  if (macro.find_first_of("$`\n") != std::string::npos || contains(macro, "\\\"") ||
      macro.ends_with('\\')) {
    refuse(macro);
  }
  return replace_all(replace_all(replace_all(macro, "\\", "\\\\"), "\"", "\\\""), ",", "\\,");
}

}  // namespace

NvccShield::NvccShield(fs::path scratch) : scratch_(std::move(scratch)) {
  if (!is_safe_in_quotes(scratch_)) {
    refuse(scratch_);
  }
}

fs::path NvccShield::link_to(const fs::path& target) {
  auto link = scratch_ / fmt::format("link{}_", links_.size());
  fs::create_symlink(target, link);
  links_.emplace_back(link, target);
  return link;
}

// nvcc puts no quotes around a word for the host compiler.
std::string NvccShield::host_word(const std::string& word) {
  if (word.starts_with('/') && !is_plain_word(word)) {
    return require_plain_word(link_to(word));
  }
  return require_plain_word(word);
}

std::string NvccShield::option(const std::string& option) {
  const auto name = before(option, "=");
  const std::string value(after(option, "="));
  const auto* row = find_nvcc_flag(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  if (row != nullptr && row->takes == Takes::paths && fs::path(value).is_absolute()) {
    if (passes_unharmed(value) && value.find_first_of("',") == std::string::npos) {
      return option;
    }
    const fs::path path(value);
    const bool in_folder =
        is_file(path) && is_plain_word(path.filename()) && is_utf8(path.filename());
    if (in_folder) {
      return fmt::format("{}={}", name, link_to(path.parent_path()) / path.filename());
    }
    return fmt::format("{}={}", name, link_to(path));
  }
  if (name == "--define-macro") {
    return fmt::format("{}={}", name, escape_macro(value));
  }
  if (name == "--compiler-options") {
    return fmt::format("{}={}", name, replace_all(host_word(value), ",", "\\,"));
  }
  // nvcc quotes the folder of its host compiler, and not the name.
  if (name == "--compiler-bindir" && is_safe_in_quotes(value)) {
    if (!is_folder(value)) {
      require_plain_word(fs::path(value).filename());
    }
    return option;
  }
  return require_plain_word(option);
}

Strings NvccShield::source(const fs::path& source, bool for_object) {
  // nvcc also hands on the path behind a link. It names an object's parts after the source, and
  // fatbinary splits those names at commas.
  if (passes_unharmed(source) && is_safe_in_quotes(real_path(source)) &&
      !(for_object && contains(source.filename().native(), ","))) {
    return {source};
  }
  // So a plain file includes the source. A quotation mark in its own name would reach the PTX
  // unescaped; under another name it needs help to find its neighbours.
  const auto folder = link_to(source.parent_path());
  const bool keeps_name =
      source.filename().native().find_first_of("\"\\>\n") == std::string::npos &&
      is_utf8(source.filename());
  const auto wrapper = scratch_ / "source.cu";
  if (keeps_name) {
    write_file(wrapper, fmt::format("#include <{}>\n", folder / source.filename()));
    return {wrapper};
  }
  write_file(wrapper, fmt::format("#include <{}>\n", link_to(source)));
  return {wrapper, fmt::format("--include-path={}", folder)};
}

std::string NvccShield::reveal(std::string text, bool escape) const {
  for (const auto& [link, target] : links_) {
    std::string shown = target;
    if (escape) {
      shown = replace_all(replace_all(shown, "\\", "\\\\"), "\"", "\\\"");
    }
    text = replace_all(text, link, shown);
  }
  return text;
}

std::string require_plain_word(std::string word) {
  if (!is_plain_word(word)) {
    refuse(word);
  }
  return word;
}

}  // namespace twinptx::toolchain
