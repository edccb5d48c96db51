// UTF-8 text by its number of characters.
#pragma once

#include <string>
#include <string_view>

namespace twinptx {

std::size_t text_width(std::string_view text);

// Cut or padded to `width` characters. Text that was cut ends in "...".
std::string fit(std::string_view text, std::size_t width);

}  // namespace twinptx
