#include "report/kernel_text.h"

#include <array>

namespace twinptx::report {
namespace {

using Figure = std::optional<std::int64_t>;

struct Column {
  std::string_view title;
  Figure KernelFacts::* figure;
  std::string_view unit;
  bool is_hazard;  // anything above 0 deserves a look
};

constexpr std::array<Column, 5> columns{{
    {"registers", &KernelFacts::registers, "", false},
    {"frame", &KernelFacts::frame_bytes, " B", true},
    {"spills", &KernelFacts::spill_store_bytes, " B", true},
    {"shared", &KernelFacts::shared_bytes, " B", false},
    {"occupancy", &KernelFacts::occupancy_percent, "%", false},
}};

// SASS is the truth, but only kernels with something to confirm have it.
std::optional<AccessCounts> KernelFacts::* shown_accesses(const KernelReport& kernel) {
  const bool all_have_sass = std::ranges::all_of(
      kernel.variants, [](const VariantFacts& v) { return v.facts.sass_accesses.has_value(); });
  return all_have_sass ? &KernelFacts::sass_accesses : &KernelFacts::ptx_accesses;
}

// "global 13 ld.128, 13 st.128; local 12 st.64"
std::string accesses_text(const std::optional<AccessCounts>& counts) {
  if (!counts || counts->empty()) {
    return counts ? "none" : "?";
  }
  std::map<Space, Strings> by_space;
  for (const auto& [access, count] : *counts) {
    by_space[access.space].push_back(
        fmt::format("{} {}.{}", count, access.is_store ? "st" : "ld", access.bits));
  }
  Strings parts;
  for (const auto& [space, items] : by_space) {
    parts.push_back(fmt::format("{} {}", space_name(space), join(items, ", ")));
  }
  return join(parts, "; ");
}

}  // namespace

bool variants_differ(const KernelReport& kernel) {
  const auto accesses = shown_accesses(kernel);
  const auto differ = [&](const VariantFacts& a, const VariantFacts& b) {
    const auto key = &AccessCounts::value_type::first;
    return std::ranges::any_of(columns,
                               [&](const Column& column) {
                                 return a.facts.*column.figure != b.facts.*column.figure;
                               }) ||
           !std::ranges::equal((a.facts.*accesses).value_or(AccessCounts{}),
                               (b.facts.*accesses).value_or(AccessCounts{}), {}, key, key);
  };
  return std::ranges::adjacent_find(kernel.variants, differ) != kernel.variants.end();
}

void write_facts(Page& page, const KernelReport& kernel) {
  const auto accesses = shown_accesses(kernel);
  std::vector<std::vector<Cell>> rows{{{}}};
  for (const auto& column : columns) {
    rows[0].push_back({std::string(column.title), Ink::faint, true});
  }
  rows[0].push_back({fmt::format("memory operations by bits, in {}",
                                 accesses == &KernelFacts::sass_accesses ? "SASS" : "PTX"),
                     Ink::faint});
  for (const auto& [variant, facts] : kernel.variants) {
    auto& row = rows.emplace_back(std::vector<Cell>{{variant}});
    for (const auto& column : columns) {
      const auto& figure = facts.*column.figure;
      row.push_back({figure ? fmt::format("{}{}", *figure, *figure == 0 ? "" : column.unit) : "?",
                     column.is_hazard && figure > 0 ? Ink::red : Ink::plain, true});
    }
    row.push_back({accesses_text(facts.*accesses)});
  }
  page.table(rows, "  ");
  for (const auto& [variant, facts] : kernel.variants) {
    if (!facts.incomplete.empty()) {
      page.line(fmt::format("  {} is incomplete: {}", variant, facts.incomplete), Ink::yellow);
    }
  }
}

}  // namespace twinptx::report
