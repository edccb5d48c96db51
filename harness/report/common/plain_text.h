// Users' text made safe to show, and cut to size.
#pragma once

#include <string>
#include <string_view>

#include "support/text_width.h"

namespace twinptx::report {

// Tabs become spaces, and other control characters question marks.
std::string without_controls(std::string_view text);

// Valid UTF-8 with no control character but the line feed, and no space at the end of a line.
std::string printable(std::string_view text);

// One printable line of at most `width` characters.
std::string clipped(std::string_view text, std::size_t width);

// For the optional parts of a line: both give nothing if `text` is empty.
std::string prefixed(std::string_view prefix, std::string_view text);
std::string suffixed(std::string_view text, std::string_view suffix);

}  // namespace twinptx::report
