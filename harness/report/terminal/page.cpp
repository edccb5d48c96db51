#include "report/terminal/page.h"

#include <array>

namespace twinptx::report {

Page& Page::put(std::string_view text, Ink ink) {
  static constexpr std::array<std::string_view, 7> codes{"", "1", "2", "31", "32", "33", "36"};
  const auto shown = without_controls(text);
  if (colour_ && ink != Ink::plain && !text.empty()) {
    text_ += fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), shown);
  } else {
    text_ += shown;
  }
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

Page& Page::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) {
    line();
  }
  return *this;
}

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
      const auto& cell = row[at];
      const std::string padding(widths[at] - text_width(cell.text), ' ');
      if (cell.right_aligned) {
        put(padding).put(cell.text, cell.ink);
      } else {
        put(cell.text, cell.ink).put(padding);
      }
      put("  ");
    }
    line();
  }
  return *this;
}

}  // namespace twinptx::report
