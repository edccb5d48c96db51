// Text for a terminal. Everything that is written to a Page loses its control characters, so a
// file name or source line cannot move the cursor or change the colours.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/common/plain_text.h"
#include "support/text.h"

namespace twinptx::report {

enum class Ink : std::uint8_t { plain, bold, faint, red, green, yellow, cyan };

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
  bool right_aligned = false;
};

class Page {
 public:
  explicit Page(bool colour) : colour_(colour) {}

  Page& put(std::string_view text, Ink ink = Ink::plain);
  // Ends the line.
  Page& line(std::string_view text = "", Ink ink = Ink::plain);
  // Several lines, each behind `indent`.
  Page& block(std::string_view text, std::string_view indent);
  // An empty line, unless one is there already.
  Page& gap();
  Page& table(const std::vector<std::vector<Cell>>& rows, std::string_view indent);

  std::string finish() && { return std::move(text_); }

 private:
  bool colour_;
  std::string text_;
};

}  // namespace twinptx::report
