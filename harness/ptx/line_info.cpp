#include "ptx/line_info.h"

#include <filesystem>

#include "ptx/lexer.h"
#include "ptx/positions.h"
#include "support/interner.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

bool starts_with_directive(std::string_view line, std::string_view directive) {
  return line.size() > directive.size() && line.starts_with(directive) &&
         is_space(line[directive.size()]);
}

bool is_debug_label(std::string_view line) {
  return (line.starts_with("$L__tmp") || line.starts_with("$L__func_")) &&
         trim(before(line, "//")).ends_with(':');
}

// ptxas insists on a debug build's DWARF, which refers to every label and file. So all stays, but
// for the files' names, which become their indices in `numbers`.
std::string with_files_renamed(std::string_view text, std::vector<std::int64_t>& numbers) {
  std::string result;
  result.reserve(text.size());
  for (const auto line : split_lines(text)) {
    const bool is_file_line = starts_with_directive(trim(line), ".file");
    if (const auto number = leading_integer(trim(after(line, ".file"))); is_file_line && number) {
      result += fmt::format(".file {} \"{}\"\n", *number, numbers.size());
      numbers.push_back(*number);
    } else {
      result.append(line).push_back('\n');
    }
  }
  return result;
}

UserLines debug_lines(const Module& module) {
  std::vector<std::int64_t> numbers;
  UserLines lines{.text = with_files_renamed(module.text, numbers)};
  for (const auto number : numbers) {
    const auto file = module.files.find(number);
    const std::filesystem::path path = file == module.files.end() ? "" : file->second;
    lines.files.push_back(path.lexically_normal());
  }
  return lines;
}

// Calls rewrite(arguments) for each .loc and puts its result in that place.
template <class Rewrite>
std::string rewrite_line_info(std::string_view text, const Rewrite& rewrite) {
  std::string result;
  result.reserve(text.size());
  bool in_section = false;
  while (!text.empty()) {
    const auto raw = before(text, "\n");
    text.remove_prefix(std::min(raw.size() + 1, text.size()));
    const auto line = trim(raw);
    if (in_section || starts_with_directive(line, ".section")) {
      in_section = !contains(before(line, "//"), "}");
    } else if (starts_with_directive(line, ".loc")) {
      result += rewrite(line.substr(4));
    } else if (!is_debug_label(line) && !starts_with_directive(line, ".file")) {
      result.append(raw).push_back('\n');
    }
  }
  return result;
}

// ".b32 17, label" becomes ".long 17,0".
void append_data(std::string& assembly, std::string_view line) {
  static const std::map<std::string_view, std::string_view> directives{
      {".b8", ".byte "}, {".b16", ".short "}, {".b32", ".long "}, {".b64", ".quad "}};
  const auto directive = directives.find(line.substr(0, line.find_first_of(" \t")));
  if (directive == directives.end()) {
    return;
  }
  assembly += directive->second;
  for (const auto item : split(line.substr(directive->first.size()), ',')) {
    const auto value = trim(item);
    const bool is_address = !parse_integer(value);
    assembly.append(is_address ? "0" : value).push_back(',');
  }
  assembly.back() = '\n';
}

}  // namespace

bool is_debug_build(std::string_view text) {
  return contains(before(before(after(text, "\n.target"), "\n"), "//"), "debug");
}

std::string without_line_info(std::string_view text) {
  if (is_debug_build(text)) {
    std::vector<std::int64_t> numbers;
    return with_files_renamed(text, numbers);
  }
  return rewrite_line_info(text, [](std::string_view) { return ""; });
}

UserLines with_user_lines(const Module& module, const SystemFolders& folders) {
  if (is_debug_build(module.text)) {
    return debug_lines(module);
  }
  std::vector<Position> positions;
  PositionReader reader(module, positions);
  UserPositions user(folders);
  Interner<std::string_view> files;
  UserLines lines;
  lines.text = rewrite_line_info(module.text, [&](std::string_view arguments) {
    reader.read(arguments);
    const int at = user.innermost(positions, reader.current());
    if (at < 0) {
      return std::string();
    }
    const auto& position = positions[static_cast<std::size_t>(at)];
    return fmt::format(".loc {} {} 0\n", files(position.file) + 1, position.line);
  });
  for (const auto file : files.values()) {
    lines.text += fmt::format(".file {} \"{}\"\n", lines.files.size() + 1, lines.files.size());
    lines.files.push_back(std::filesystem::path(file).lexically_normal());
  }
  return lines;
}

std::string debug_assembly(const Module& module) {
  std::string assembly;
  for (const auto& section : module.sections) {
    if (is_one_of(section.name, {".debug_info", ".debug_abbrev"})) {
      assembly += fmt::format(".section {}\n", section.name);
      for (const auto line : split_lines(section.body)) {
        append_data(assembly, trim(before(line, "//")));
      }
    }
  }
  return assembly;
}

}  // namespace twinptx::ptx
