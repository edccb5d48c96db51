#include "toolchain/cache/roots.h"

namespace twinptx::toolchain {
namespace {

bool is_path_character(char c) {
  const bool is_ascii = static_cast<unsigned char>(c) < 0x80;
  return (is_word(c) && is_ascii) || contains("/.-+@~", {&c, 1});
}

bool lies_within(std::string_view path, const std::string& folder) {
  return path.starts_with(folder + "/");
}

bool can_move(const std::string& folder) {
  const auto holds = [&](std::string_view system) { return lies_within(system, folder); };
  return folder.starts_with('/') && is_plain_path(folder) && !holds("/usr/include/") &&
         !holds("/usr/local/include/");
}

// "/src" is a root in "-I/src/a" and in "'/src'", but not in "/usr/src" or "/src2".
bool is_whole_prefix(std::string_view before_it, std::string_view after_it) {
  const bool starts_path = before_it.empty() || !is_path_character(before_it.back()) ||
                           before_it.ends_with("-I") || before_it.ends_with("-L") ||
                           before_it.ends_with("-B");
  return starts_path && (after_it.empty() || contains("/\"':\n", after_it.substr(0, 1)));
}

std::string placeholder(std::size_t index) { return fmt::format("\1{}\2", index); }

std::string hide_root(std::string_view text, std::string_view root, std::size_t index) {
  std::string hidden;
  std::size_t copied = 0;
  for (auto at = text.find(root); at != std::string_view::npos; at = text.find(root, at + 1)) {
    const bool follows_root = at > 0 && text[at - 1] == '\2';
    if (at >= copied && !follows_root &&
        is_whole_prefix(text.substr(0, at), text.substr(at + root.size()))) {
      hidden.append(text.substr(copied, at - copied)).append(placeholder(index));
      copied = at + root.size();
    }
  }
  return hidden.append(text.substr(copied));
}

}  // namespace

Roots::Roots(const std::vector<fs::path>& folders) {
  Strings movable;
  for (std::string folder : folders) {
    folder.erase(folder.find_last_not_of('/') + 1);
    if (can_move(folder)) {
      add_unique(movable, folder);
    }
  }
  for (const auto& folder : movable) {
    const auto holds_it = [&](const std::string& other) { return lies_within(folder, other); };
    if (std::ranges::none_of(movable, holds_it)) {
      folders_.push_back(folder);
    }
  }
}

std::string Roots::hide(std::string_view text) const {
  std::string hidden(text);
  for (std::size_t index = 0; index < folders_.size(); ++index) {
    if (contains(hidden, folders_[index])) {
      hidden = hide_root(hidden, folders_[index], index);
    }
  }
  return hidden;
}

std::string Roots::restore(std::string_view text) const {
  std::string restored;
  for (auto at = text.find('\1'); at != std::string_view::npos; at = text.find('\1')) {
    restored.append(text.substr(0, at));
    text.remove_prefix(at);
    const auto index = leading_integer<std::size_t>(text.substr(1));
    if (index && *index < folders_.size() && text.starts_with(placeholder(*index))) {
      restored.append(folders_[*index]);
      text.remove_prefix(placeholder(*index).size());
    } else {
      restored.push_back(text.front());
      text.remove_prefix(1);
    }
  }
  return restored.append(text);
}

std::string Roots::location() const {
  return fmt::format("{}\n{}", fs::current_path(), join(folders_, "\n"));
}

bool is_plain_path(std::string_view path) {
  return std::ranges::all_of(path, [](char c) { return is_path_character(c) || c == ' '; });
}

}  // namespace twinptx::toolchain
