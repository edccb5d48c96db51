#include "report/common/plain_text.h"

#include "report/json/json.h"
#include "support/text.h"

namespace twinptx::report {
namespace {

// U+0080 to U+009F, which take two bytes in UTF-8.
bool starts_with_c1_control(std::string_view text) {
  return text.size() >= 2 && text[0] == '\xC2' && (text[1] & 0xE0) == 0x80;
}

}  // namespace

std::string without_controls(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '\t') {
      shown += ' ';
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += '?';
    } else if (starts_with_c1_control(text.substr(at))) {
      shown += '?';
      ++at;
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string printable(std::string_view text) {
  const auto valid = valid_utf8(text);
  Strings lines;
  for (const auto line : split_lines(valid)) {
    auto& shown = lines.emplace_back(without_controls(line));
    shown.erase(shown.find_last_not_of(' ') + 1);
  }
  return join(lines, "\n");
}

std::string clipped(std::string_view text, std::size_t width) {
  auto line = replace_all(printable(text), "\n", " ");
  if (text_width(line) > width) {
    return fit(line, width);
  }
  return line;
}

std::string prefixed(std::string_view prefix, std::string_view text) {
  if (text.empty()) {
    return "";
  }
  return std::string(prefix).append(text);
}

std::string suffixed(std::string_view text, std::string_view suffix) {
  if (text.empty()) {
    return "";
  }
  return std::string(text).append(suffix);
}

}  // namespace twinptx::report
