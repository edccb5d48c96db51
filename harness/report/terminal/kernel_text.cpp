#include "report/terminal/kernel_text.h"

#include "report/common/fact_columns.h"

namespace twinptx::report {
namespace {

// "global 13 ld.128, 13 st.128; local 12 st.64"
std::string accesses_text(const std::optional<AccessCounts>& counts) {
  if (!counts) {
    return "?";
  }
  if (counts->empty()) {
    return "none";
  }
  std::map<Space, Strings> by_space;
  for (const auto& [access, count] : *counts) {
    by_space[access.space].push_back(
        fmt::format("{} {}.{}", count, access.is_store ? "st" : "ld", access.bits));
  }
  Strings parts;
  for (const auto& [space, items] : by_space) {
    parts.push_back(fmt::format("{} {}", name_of(space), join(items, ", ")));
  }
  return join(parts, "; ");
}

std::vector<Cell> facts_heading(bool in_sass) {
  std::vector<Cell> row(1);
  for (const auto fact : facts_in_views()) {
    row.push_back({std::string(fact_info(fact).label), Ink::faint, true});
  }
  const auto* code = in_sass ? "SASS" : "PTX";
  row.push_back({fmt::format("memory operations by bits, in {}", code), Ink::faint});
  return row;
}

std::vector<Cell> facts_row(const VariantFacts& own, bool in_sass) {
  std::vector<Cell> row{{own.variant}};
  for (const auto fact : facts_in_views()) {
    Cell cell{.text = fact_text(own.facts, fact, "?"), .right_aligned = true};
    if (fact_info(fact).is_hazard && fact_value(own.facts, fact) > 0) {
      cell.ink = Ink::red;
    }
    row.push_back(std::move(cell));
  }
  row.push_back({accesses_text(shown_accesses(own.facts, in_sass))});
  return row;
}

// They stand before the last column. A lone variant's time is 1 by definition.
void add_cost_columns(const KernelReport& kernel, const KernelCosts& costs,
                      std::vector<std::vector<Cell>>& rows) {
  const auto insert = [&](std::size_t row, Cell time, Cell bound) {
    if (kernel.variants.size() > 1) {
      rows[row].insert(std::prev(rows[row].end()), std::move(time));
    }
    rows[row].insert(std::prev(rows[row].end()), std::move(bound));
  };
  insert(0, {"est. time", Ink::faint, true}, {"bound by", Ink::faint});
  for (std::size_t at = 0; at < kernel.variants.size(); ++at) {
    const auto* const cost = costs.of(kernel.variants[at].variant);
    const bool is_slow = cost != nullptr && cost->relative_time >= least_felt_ratio;
    insert(at + 1, {relative_time_text(cost), is_slow ? Ink::red : Ink::plain, true},
           {cost != nullptr && cost->counts ? std::string(name_of(cost->bound)) : "?"});
  }
}

}  // namespace

void write_facts(Page& page, const KernelReport& kernel, const KernelCosts* costs) {
  const bool in_sass = shows_sass(kernel);
  std::vector<std::vector<Cell>> rows{facts_heading(in_sass)};
  for (const auto& own : kernel.variants) {
    rows.push_back(facts_row(own, in_sass));
  }
  if (costs != nullptr) {
    add_cost_columns(kernel, *costs, rows);
  }
  page.table(rows, "  ");
  for (const auto fact : differing_operations(kernel)) {
    page.line("  " + values_by_variant(kernel, fact));
  }
  for (const auto& [variant, facts] : kernel.variants) {
    if (!facts.incomplete.empty()) {
      page.line(fmt::format("  {} is incomplete: {}", variant, facts.incomplete), Ink::yellow);
    }
  }
}

}  // namespace twinptx::report
