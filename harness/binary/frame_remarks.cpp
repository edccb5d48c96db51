#include "binary/frame_remarks.h"

#include <filesystem>

#include "support/text.h"

namespace twinptx::binary {

std::map<std::string, std::vector<LayoutSlot>> parse_frame_remarks(std::string_view remarks) {
  std::map<std::string, std::vector<LayoutSlot>> layouts;
  std::string function;
  for (const auto raw : split_lines(remarks)) {
    const auto line = before(raw, " [-Rpass");
    const auto place = after(line, " @ ");
    if (line.starts_with("Function: ")) {
      function = trim(after(line, ": "));
    } else if (line.starts_with("Offset: [SP")) {
      layouts[function].push_back({.offset = leading_integer(after(line, "[SP+")).value_or(0),
                                   .bytes = leading_integer(after(line, "Size: ")).value_or(0)});
    } else if (const auto colon = place.rfind(':');
               colon != std::string_view::npos && layouts.contains(function)) {
      layouts[function].back().variables.push_back(
          {.name = std::string(trim(before(line, " @ "))),
           .location = {std::filesystem::path(place.substr(0, colon)).lexically_normal(),
                        leading_integer<int>(place.substr(colon + 1)).value_or(0)}});
    }
  }
  for (auto& [name, slots] : layouts) {
    std::ranges::stable_sort(slots, {}, &LayoutSlot::offset);
  }
  return layouts;
}

}  // namespace twinptx::binary
