// Users' text in Markdown, where it must make no markup, link or mention. Long text is cut.
#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx::report {

std::string markdown_code(std::string_view text);

// One line of a message. What it has between backticks stays code.
std::string markdown_prose(std::string_view text);

// The same, for text that starts a line or an item of a list.
std::string markdown_line(std::string_view text);

// Whether it has two backticks.
bool has_code_span(std::string_view text);

std::string markdown_block(std::string_view text, std::string_view language,
                           std::size_t most_lines = 30);

// A table's row, from cells that are Markdown already.
std::string markdown_row(const Strings& cells);

}  // namespace twinptx::report
