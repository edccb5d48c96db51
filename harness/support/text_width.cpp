#include "support/text_width.h"

#include <algorithm>

namespace twinptx {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

}  // namespace

std::size_t text_width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string fit(std::string_view text, std::size_t width) {
  if (const auto own = text_width(text); own <= width) {
    return std::string(text) + std::string(width - own, ' ');
  }
  constexpr std::string_view ellipsis = "...";
  std::size_t end = 0;
  std::size_t kept = 0;
  while (kept + ellipsis.size() < width || !starts_character(text[end])) {
    if (starts_character(text[end])) {
      ++kept;
    }
    ++end;
  }
  return std::string(text.substr(0, end)).append(ellipsis);
}

}  // namespace twinptx
