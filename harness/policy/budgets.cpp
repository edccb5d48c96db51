#include "policy/budgets.h"

#include <algorithm>
#include <array>

#include "policy/selection.h"

namespace twinptx::policy {
namespace {

struct BudgetRow {
  std::string_view name;
  std::optional<std::int64_t> KernelFacts::* figure;
  std::string_view allows;  // the rules that a kernel within this limit is excused from
  bool is_floor = false;
};

constexpr std::array<BudgetRow, 5> budget_rows{{
    {"registers", &KernelFacts::registers, ""},
    {"frame_bytes", &KernelFacts::frame_bytes, "local-memory param-copy"},
    {"spill_store_bytes", &KernelFacts::spill_store_bytes, "register-spill"},
    {"shared_bytes", &KernelFacts::shared_bytes, ""},
    {"occupancy_percent", &KernelFacts::occupancy_percent, "occupancy", true},
}};

using Excuses = std::map<std::pair<Place, std::string_view>, std::string>;

void apply_budget(const Budget& budget, const Place& place, const KernelFacts& facts,
                  const Scope& scope, Excuses& excuses, Report& report) {
  for (const auto& [name, limit] : budget.limits) {
    const auto& row = *std::ranges::find(budget_rows, name, &BudgetRow::name);
    const auto figure = facts.*row.figure;
    if (!figure || !facts.incomplete.empty()) {
      report.failures.push_back(
          {place.source, place.variant,
           fmt::format("{} of {} is unknown, so its budget was not checked", name, place.kernel)});
    } else if (row.is_floor ? *figure < limit : *figure > limit) {
      report.findings.push_back(config_finding("budget", place, budget.selector, scope));
      report.findings.back().message = fmt::format("{} is {}, {} its budget of {}", name, *figure,
                                                   row.is_floor ? "under" : "over", limit);
      report.findings.back().hint = "change the kernel, or the budget";
    } else {
      for (const auto rule : split(row.allows, ' ')) {
        excuses[{place, rule}] = fmt::format("{} is within its budget of {}", name, limit);
      }
    }
  }
}

// A budget that a renaming has left behind guards nothing.
void require_subject(const Selector& selector, const Scope& scope, Report& report) {
  if (!has_looked_for("budget", scope, report)) {
    return;
  }
  const auto entry = fmt::format("budget at {}:{}", shown_path(scope.config_file), selector.line);
  Strings subjects;
  for (const auto& kernel : report.kernels) {
    if (selects({selector.kernels, selector.sources}, {kernel.name, kernel.source}, scope,
                report)) {
      subjects.push_back(kernel.name);
    }
  }
  if (!is_in_run(selector, scope, report)) {
    report.remarks.push_back(
        fmt::format("The {} is for no variant or architecture of this run.", entry));
  } else if (subjects.empty() && scope.covers_project) {
    auto finding = config_finding("budget", {}, selector, scope);
    finding.message = "no kernel matches this budget";
    finding.hint = "correct its `kernel` or `source`, or remove it";
    add_unmatched(std::move(finding), report);
  } else if (report.shard) {
    return;
  } else if (subjects.empty()) {
    report.not_checked.push_back(
        fmt::format("the {}, which matches no kernel of these inputs", entry));
  } else if (const auto unmet = unmet_globs(selector.kernels, subjects); !unmet.empty()) {
    report.not_checked.push_back(
        fmt::format("the {} for {}, which matches no kernel", entry, prose_list(unmet)));
  }
}

}  // namespace

Strings budget_facts() {
  Strings names;
  for (const auto& row : budget_rows) {
    names.emplace_back(row.name);
  }
  return names;
}

void apply_budgets(const Scope& scope, Report& report) {
  Excuses excuses;
  for (const auto& budget : scope.policy.budgets) {
    require_subject(budget.selector, scope, report);
    for (const auto& kernel : report.kernels) {
      for (const auto& [variant, facts] : kernel.variants) {
        if (const Place place{kernel.name, kernel.source, kernel.arch, variant};
            selects(budget.selector, place, scope, report)) {
          apply_budget(budget, place, facts, scope, excuses, report);
        }
      }
    }
  }
  for (auto& finding : report.findings) {
    const auto excuse = excuses.find({place_of(finding), finding.rule});
    // The frame says nothing of how deep a recursion goes.
    if (excuse != excuses.end() && finding.cause != "recursion") {
      accept(finding, excuse->second);
    }
  }
}

}  // namespace twinptx::policy
