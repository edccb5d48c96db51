#include "binary/frame_remarks.h"

#include <filesystem>

#include "support/text.h"

namespace twinptx::binary {
namespace {

LayoutSlot read_slot(std::string_view line) {
  return {.offset = leading_integer(after(line, "[SP+")).value_or(0),
          .bytes = leading_integer(after(line, "Size: ")).value_or(0)};
}

// "NAME @ FILE:LINE"
std::optional<DeclaredVariable> read_slot_variable(std::string_view line) {
  const auto place = after(line, " @ ");
  const auto colon = place.rfind(':');
  if (colon == std::string_view::npos) {
    return std::nullopt;
  }
  const Location location{std::filesystem::path(place.substr(0, colon)).lexically_normal(),
                          leading_integer<int>(place.substr(colon + 1)).value_or(0)};
  return DeclaredVariable{.name = std::string(trim(before(line, " @ "))), .location = location};
}

}  // namespace

std::map<std::string, std::vector<LayoutSlot>> parse_frame_remarks(std::string_view remarks) {
  std::map<std::string, std::vector<LayoutSlot>> layouts;
  std::string function;
  for (const auto raw : split_lines(remarks)) {
    const auto line = before(raw, " [-Rpass");
    if (line.starts_with("Function: ")) {
      function = trim(after(line, ": "));
    } else if (line.starts_with("Offset: [SP")) {
      layouts[function].push_back(read_slot(line));
    } else if (auto variable = read_slot_variable(line); variable && layouts.contains(function)) {
      layouts[function].back().variables.push_back(std::move(*variable));
    }
  }
  for (auto& [name, slots] : layouts) {
    std::ranges::stable_sort(slots, {}, &LayoutSlot::offset);
  }
  return layouts;
}

}  // namespace twinptx::binary
