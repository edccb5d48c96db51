#include "binary/dwarf_dump.h"

#include <filesystem>
#include <set>
#include <unordered_map>

#include "support/text.h"

namespace twinptx::binary {
namespace {

struct Entry {
  std::string_view tag;
  std::int64_t parent = -1;  // these three are offsets of other entries
  std::int64_t type = -1;
  std::int64_t specification = -1;
  std::string_view name;
  std::int64_t file = 0;
  std::int64_t line = 0;
  std::int64_t bytes = 0;
  std::int64_t elements = 1;
};

using Entries = std::map<std::int64_t, Entry>;

std::int64_t attribute_number(std::string_view value) {
  value = before(value.substr(value.starts_with('<') ? 1 : 0), ">");
  return (value.starts_with("0x") ? parse_integer(value.substr(2), 16) : leading_integer(value))
      .value_or(0);
}

void read_attribute(std::string_view line, Entry& entry, Entries& entries) {
  const auto name = trim(before(after(line, "DW_AT_"), ":"));
  const auto value = trim(after(after(line, ": ("), ")"));
  const auto number = attribute_number(value);
  if (name == "name") {
    entry.name = value;
  } else if (name == "type") {
    entry.type = number;
  } else if (name == "specification") {
    entry.specification = number;
  } else if (name == "decl_file") {
    entry.file = number;
  } else if (name == "decl_line") {
    entry.line = number;
  } else if (name == "byte_size") {
    entry.bytes = number;
  } else if (name == "count" || name == "upper_bound") {
    auto& elements = entries[entry.parent].elements;
    elements = (elements & 0xffffff) * ((number & 0xffffff) + (name == "count" ? 0 : 1));
  }
}

Entries read_entries(std::string_view dump) {
  Entries entries;
  std::vector<std::int64_t> path;
  for (const auto line : split_lines(dump)) {
    if (contains(line, ">: Abbrev Number: ")) {
      path.resize(
          std::min(leading_integer<std::size_t>(after(line, "<")).value_or(0), path.size()));
      const auto offset = parse_integer(before(after(line, "><"), ">"), 16).value_or(0);
      entries[offset] = {.tag = before(after(line, "(DW_TAG_"), ")"),
                         .parent = path.empty() ? -1 : path.back()};
      path.push_back(offset);
    } else if (!path.empty()) {
      read_attribute(line, entries[path.back()], entries);
    }
  }
  return entries;
}

const Entry* entry_at(const Entries& entries, std::int64_t offset) {
  const auto found = offset < 0 ? entries.end() : entries.find(offset);
  return found == entries.end() ? nullptr : &found->second;
}

// Looks through typedefs, qualifiers and arrays for a size.
void describe_type(const Entries& entries, const Entry* type, DeclaredVariable& variable) {
  std::int64_t elements = 1;
  for (int steps = 0; type != nullptr && steps < 64;
       ++steps, type = entry_at(entries, type->type)) {
    const bool is_pointer = type->tag == "pointer_type" || type->tag.ends_with("reference_type");
    variable.is_aggregate =
        variable.is_aggregate ||
        is_one_of(type->tag, {"array_type", "structure_type", "class_type", "union_type"});
    if (is_pointer || type->bytes > 0) {
      variable.is_pointer = is_pointer && !variable.is_aggregate;
      variable.bytes = (elements & 0xffffffff) * (is_pointer ? 8 : type->bytes & 0xffffff);
      return;
    }
    elements = (elements & 0xffffff) * (type->elements & 0xffffff);
  }
}

const Entry* enclosing_function(const Entries& entries, const Entry& entry) {
  const auto* at = &entry;
  for (int steps = 0; at != nullptr && at->tag != "subprogram" && steps < 256; ++steps) {
    at = entry_at(entries, at->parent);
  }
  return at != nullptr && at->line == 0 ? entry_at(entries, at->specification) : at;
}

}  // namespace

std::vector<DeclaredVariable> parse_dwarf_dump(std::string_view dump,
                                               const std::map<std::int64_t, std::string>& files) {
  const auto entries = read_entries(dump);
  std::vector<DeclaredVariable> variables;
  // Each instantiation of a template repeats its variables.
  std::set<std::tuple<std::string_view, std::int64_t, std::int64_t, std::int64_t>> seen;
  for (const auto& [offset, entry] : entries) {
    const bool is_parameter = entry.tag == "formal_parameter";
    if ((!is_parameter && entry.tag != "variable") || entry.name.empty() ||
        !files.contains(entry.file)) {
      continue;
    }
    DeclaredVariable variable{.name = std::string(entry.name), .is_parameter = is_parameter};
    describe_type(entries, entry_at(entries, entry.type), variable);
    const auto* function = enclosing_function(entries, entry);
    if (function != nullptr &&
        seen.emplace(entry.name, entry.file, entry.line, variable.bytes).second) {
      variable.location = {std::filesystem::path(files.at(entry.file)).lexically_normal(),
                           static_cast<int>(entry.line)};
      variable.function_line = static_cast<int>(std::min(function->line, entry.line));
      variables.push_back(std::move(variable));
    }
  }
  return variables;
}

}  // namespace twinptx::binary
