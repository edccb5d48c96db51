#include "binary/dwarf_dump.h"

#include <filesystem>
#include <set>
#include <unordered_map>

#include "support/text.h"

namespace twinptx::binary {
namespace {

constexpr std::int64_t no_entry = -1;

// A debugging information entry.
struct Entry {
  std::string_view tag;
  std::int64_t parent = no_entry;  // these three are offsets of other entries
  std::int64_t type = no_entry;
  std::int64_t specification = no_entry;
  std::string_view name;
  std::int64_t file = 0;
  std::int64_t line = 0;
  std::int64_t bytes = 0;
  std::int64_t elements = 1;
};

using Entries = std::map<std::int64_t, Entry>;  // by offset

// In a damaged dump, references may form a cycle and sizes may be anything.
constexpr int longest_type_chain = 64;
constexpr int deepest_scope = 256;
constexpr std::int64_t factor_mask = 0xffffff;  // so that no product overflows

// "12", "0xc" or the reference "<0xc>".
std::int64_t attribute_number(std::string_view value) {
  if (value.starts_with('<')) {
    value.remove_prefix(1);
  }
  value = before(value, ">");
  if (value.starts_with("0x")) {
    return parse_integer(value.substr(2), 16).value_or(0);
  }
  return leading_integer(value).value_or(0);
}

// Each dimension of an array is a child of its entry.
void add_dimension(Entry& array, std::int64_t elements) {
  array.elements = (array.elements & factor_mask) * elements;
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
  } else if (name == "count") {
    add_dimension(entries[entry.parent], number & factor_mask);
  } else if (name == "upper_bound") {
    add_dimension(entries[entry.parent], (number & factor_mask) + 1);
  }
}

Entries read_entries(std::string_view dump) {
  Entries entries;
  std::vector<std::int64_t> ancestors;  // from the outermost to the entry that is being read
  for (const auto line : split_lines(dump)) {
    if (contains(line, ">: Abbrev Number: ")) {
      const auto depth = leading_integer<std::size_t>(after(line, "<")).value_or(0);
      const auto offset = parse_integer(before(after(line, "><"), ">"), 16).value_or(0);
      ancestors.resize(std::min(depth, ancestors.size()));
      entries[offset] = {.tag = before(after(line, "(DW_TAG_"), ")"),
                         .parent = ancestors.empty() ? no_entry : ancestors.back()};
      ancestors.push_back(offset);
    } else if (!ancestors.empty()) {
      read_attribute(line, entries[ancestors.back()], entries);
    }
  }
  return entries;
}

const Entry* entry_at(const Entries& entries, std::int64_t offset) {
  const auto found = entries.find(offset);
  if (offset < 0 || found == entries.end()) {
    return nullptr;
  }
  return &found->second;
}

// Looks through typedefs, qualifiers and arrays for a size.
void describe_type(const Entries& entries, const Entry* type, DeclaredVariable& variable) {
  constexpr std::int64_t pointer_bytes = 8;
  std::int64_t elements = 1;
  for (int steps = 0; type != nullptr && steps < longest_type_chain; ++steps) {
    if (is_one_of(type->tag, {"array_type", "structure_type", "class_type", "union_type"})) {
      variable.is_aggregate = true;
    }
    const bool is_pointer = type->tag == "pointer_type" || type->tag.ends_with("reference_type");
    if (is_pointer || type->bytes > 0) {
      const auto element_bytes = is_pointer ? pointer_bytes : type->bytes & factor_mask;
      variable.is_pointer = is_pointer && !variable.is_aggregate;
      variable.bytes = (elements & 0xffffffff) * element_bytes;
      return;
    }
    elements = (elements & factor_mask) * (type->elements & factor_mask);
    type = entry_at(entries, type->type);
  }
}

// The entry that has the function's line: for a member, that is its declaration in the class.
const Entry* enclosing_function(const Entries& entries, const Entry& entry) {
  const auto* at = &entry;
  for (int steps = 0; at != nullptr && at->tag != "subprogram" && steps < deepest_scope; ++steps) {
    at = entry_at(entries, at->parent);
  }
  if (at != nullptr && at->line == 0) {
    return entry_at(entries, at->specification);
  }
  return at;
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
