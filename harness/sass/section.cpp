#include "sass/section.h"

#include <filesystem>

#include "support/interner.h"
#include "support/text.h"

namespace twinptx::sass {
namespace {

Location parse_location(std::string_view line, const std::vector<std::string>& files) {
  const auto file = before(after(line, "File \""), "\", line ");
  Location location{std::string(file), leading_integer<int>(after(line, "\", line ")).value_or(0)};
  const auto index = parse_integer<std::size_t>(file.substr(file.rfind('/') + 1));
  if (index && *index < files.size()) {
    location.file = files[*index];
  }
  return location;
}

bool is_in_any(const std::string& file, const std::vector<std::string>& folders) {
  const auto path = std::filesystem::path(file).lexically_normal().string();
  return std::ranges::any_of(
      folders, [&](const std::string& folder) { return path.starts_with(folder + "/"); });
}

// The functions that ptxas and libdevice bring, such as that for a division, have no line, and so
// would get the kernel's last. Each gets that of its first call.
void move_helpers_to_callers(Section& section) {
  auto& instructions = section.instructions;
  std::optional<int> location;  // of the helper in which the last label lies
  for (auto label = section.labels.begin(); label != section.labels.end(); ++label) {
    const auto calls_it = [&](const Instruction& each) {
      return each.opcode == Opcode::call && !each.operands.empty() &&
             contains(each.operands.back().text, fmt::format("({})", label->name));
    };
    if (label->name.starts_with('$')) {
      const auto call = contains(label->name, "$__internal")
                            ? std::ranges::find_if(instructions, calls_it)
                            : instructions.end();
      location = call == instructions.end() ? std::nullopt : std::optional(call->location);
    }
    const auto next = std::next(label);
    const auto end = next == section.labels.end() ? instructions.size() : next->instruction;
    for (auto at = label->instruction; location && at < end; ++at) {
      instructions[at].location = *location;
    }
  }
}

}  // namespace

std::vector<std::string_view> split_sections(std::string_view text) {
  constexpr std::string_view marker = ".section\t.text.";
  std::vector<std::string_view> sections;
  for (text = after(text, marker); !text.empty(); text = after(text, marker)) {
    sections.push_back(before(text, marker));
    text.remove_prefix(sections.back().size());
  }
  return sections;
}

Section parse_section(std::string_view text, const std::vector<std::string>& files,
                      const std::vector<std::string>& system_folders) {
  Section section{.symbol = before(text, ",")};
  Interner<Location> locations;
  int location = -1;
  bool has_users_line = false;  // since the last instruction
  const auto lines = split_lines(text);
  section.instructions.reserve(lines.size());
  for (const auto raw : lines) {
    const auto line = trim(raw);
    if (line.starts_with("//## File") && !has_users_line) {
      const auto place = parse_location(line, files);
      location = locations(place);
      has_users_line = contains(line, " inlined at ") && !is_in_any(place.file, system_folders);
    } else if (line.starts_with("/*") && contains(line, ";")) {
      section.instructions.push_back(parse_instruction(line));
      section.instructions.back().location = location;
      has_users_line = false;
    } else if (line.ends_with(':')) {
      section.labels.push_back({line.substr(0, line.size() - 1), section.instructions.size()});
    }
  }
  section.locations = locations.values();
  move_helpers_to_callers(section);
  return section;
}

}  // namespace twinptx::sass
