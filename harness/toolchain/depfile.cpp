#include "toolchain/depfile.h"

namespace twinptx::toolchain {

Strings parse_depfile(std::string_view text) {
  Strings files(1);
  text = after(text, ": ");
  for (std::size_t at = 0; at < text.size() && text[at] != '\n'; ++at) {
    const auto pair = text.substr(at, 2);
    if (is_one_of(pair, {"\\ ", "\\#", "$$"})) {
      files.back() += text[++at];
    } else if (pair == "\\\n" || is_space(text[at])) {
      at += pair == "\\\n" ? 1 : 0;
      files.emplace_back();
    } else {
      files.back() += text[at];
    }
  }
  std::erase(files, "");
  return files;
}

std::string format_depfile(const fs::path& target, const std::vector<fs::path>& prerequisites) {
  const auto escape = [](const fs::path& path) {
    return replace_all(replace_all(replace_all(path.native(), " ", "\\ "), "#", "\\#"), "$", "$$");
  };
  auto text = escape(target) + ":";
  for (const auto& file : prerequisites) {
    text += " \\\n  " + escape(file);
  }
  return text + "\n";
}

}  // namespace twinptx::toolchain
