#include "policy/policy.h"

#include <algorithm>

#include "policy/budgets.h"
#include "policy/directives.h"
#include "policy/expectations.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

void apply_waiver(const Waiver& waiver, const Scope& scope, Report& report) {
  bool is_used = false;
  for (auto& finding : report.findings) {
    if (finding.rule == waiver.rule && selects(waiver.selector, place_of(finding), scope, report)) {
      is_used = true;
      accept(finding, "waived: " + waiver.reason);
    }
  }
  if (!is_used && scope.is_whole_project && has_looked_for(waiver.rule, scope, report) &&
      is_in_run(waiver.selector, scope, report)) {
    add_unmatched(
        stale_waiver_finding(waiver.rule, {shown_path(scope.config_file), waiver.selector.line}),
        report);
  }
}

void apply_severities(const Scope& scope, Report& report) {
  std::erase_if(report.findings, [&](const Finding& finding) {
    return scope.policy.severities.contains(finding.rule) &&
           !scope.policy.severities.at(finding.rule);
  });
  for (auto& finding : report.findings) {
    if (finding.severity != Severity::note && scope.policy.severities.contains(finding.rule)) {
      finding.severity = scope.policy.severities.at(finding.rule).value_or(Severity::note);
    }
  }
}

}  // namespace

void apply_judgements(const Scope& scope, Report& report) {
  apply_budgets(scope, report);
  apply_directives(scope, report);
  for (const auto& waiver : scope.policy.waivers) {
    apply_waiver(waiver, scope, report);
  }
  apply_severities(scope, report);
  std::ranges::stable_sort(report.findings, is_worse);
}

void apply_policy(const Scope& scope, Report& report) {
  apply_expectations(scope, report);
  apply_judgements(scope, report);
}

}  // namespace twinptx::policy
