#include "report/page.h"

#include <array>

namespace twinptx::report {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// U+0080 to U+009F are controls too.
std::string without_controls(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1 = byte == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    at += is_c1 ? 1 : 0;
    const char visible = byte < 0x20 || byte == 0x7F || is_c1 ? '?' : text[at];
    shown += byte == '\t' ? ' ' : visible;
  }
  return shown;
}

}  // namespace

Page& Page::put(std::string_view text, Ink ink) {
  static constexpr std::array<std::string_view, 7> codes{"", "1", "2", "31", "32", "33", "36"};
  const auto shown = without_controls(text);
  const bool painted = colour_ && ink != Ink::plain && !text.empty();
  text_ += painted
               ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), shown)
               : shown;
  return *this;
}

Page& Page::line(std::string_view text, Ink ink) {
  put(text, ink);
  text_.erase(text_.find_last_not_of(' ') + 1).push_back('\n');
  return *this;
}

Page& Page::block(std::string_view text, std::string_view indent) {
  for (const auto part : split_lines(text)) {
    put(indent).line(part);
  }
  return *this;
}

Page& Page::gap() { return text_.empty() || text_.ends_with("\n\n") ? *this : line(); }

Page& Page::table(const std::vector<std::vector<Cell>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths[at] = std::max(widths[at], text_width(row[at].text));
    }
  }
  for (const auto& row : rows) {
    put(indent);
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string padding(widths[at] - text_width(row[at].text), ' ');
      put(row[at].right_aligned ? padding : "")
          .put(row[at].text, row[at].ink)
          .put(row[at].right_aligned ? "" : padding)
          .put("  ");
    }
    line();
  }
  return *this;
}

std::size_t text_width(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string fit(std::string_view text, std::size_t width) {
  if (const auto own = text_width(text); own <= width) {
    return std::string(text) + std::string(width - own, ' ');
  }
  std::size_t end = 0;
  for (std::size_t kept = 0; kept + 3 < width || !starts_character(text[end]); ++end) {
    kept += starts_character(text[end]) ? 1 : 0;
  }
  return std::string(text.substr(0, end)) + "...";
}

}  // namespace twinptx::report
