#include "policy/budgets.h"

#include <algorithm>

#include "model/findings/decisions.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

// Why a rule's findings at a place are accepted.
using Excuses = std::map<std::pair<Place, Rule>, std::string>;

void apply_budget(const Budget& budget, const Place& place, const KernelFacts& facts,
                  const Scope& scope, Excuses& excuses, Report& report) {
  for (const auto& [fact, limit] : budget.limits) {
    const auto value = fact_value(facts, fact);
    if (!value || !facts.incomplete.empty()) {
      report.failures.push_back({place.source, place.variant,
                                 fmt::format("{} of {} is unknown, so its budget was not checked",
                                             name_of(fact), place.kernel)});
    } else if (is_past(fact, *value, limit)) {
      report.findings.push_back(finding_at(Rule::budget, place,
                                           entry_location(budget.selector, scope),
                                           findings::BrokenBudget{fact, *value, limit}));
    } else {
      for (const auto rule : fact_info(fact).excuses) {
        excuses[{place, rule}] = fmt::format("{} is within its budget of {}", name_of(fact), limit);
      }
    }
  }
}

// A budget that a renaming has left behind guards nothing.
void require_subject(const Selector& selector, const Scope& scope, Report& report) {
  if (!has_looked_for(Rule::budget, scope, report)) {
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
    add_unmatched(
        finding_at(Rule::budget, {}, entry_location(selector, scope), findings::UnmatchedBudget{}),
        report);
  } else if (report.shard) {
    return;
  } else if (subjects.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the {}, which matches no kernel of these inputs", entry));
  } else if (const auto unmet = unmet_globs(selector.kernels, subjects); !unmet.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the {} for {}, which matches no kernel", entry, prose_list(unmet)));
  }
}

}  // namespace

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
    if (excuse != excuses.end() && finding.cause != Cause::recursion) {
      accept(finding, AcceptedBy::other, excuse->second);
    }
  }
}

}  // namespace twinptx::policy
