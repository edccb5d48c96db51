#include "policy/policy.h"

#include <algorithm>

#include "model/findings/decisions.h"
#include "policy/budgets.h"
#include "policy/directives.h"
#include "policy/expectations.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

void apply_waiver(const Waiver& waiver, const Scope& scope, Report& report) {
  bool is_used = false;
  for (auto& finding : report.findings) {
    if (covers(waiver.rule, finding.rule) && selects(waiver.selector, place_of(finding), scope, report)) {
      is_used = true;
      accept(finding, AcceptedBy::waiver, waiver.reason);
    }
  }
  if (!is_used && scope.is_whole_project && has_looked_for(waiver.rule, scope, report) &&
      is_in_run(waiver.selector, scope, report)) {
    add_unmatched(finding_at(Rule::stale_waiver, {}, entry_location(waiver.selector, scope),
                             findings::StaleWaiver{waiver.rule}),
                  report);
  }
}

auto severity_setting(const Policy& policy, Rule rule) {
  const auto own = policy.severities.find(rule);
  if (own != policy.severities.end()) {
    return own;
  }
  return policy.severities.find(rule_info(rule).part_of);
}

void apply_severities(const Policy& policy, Report& report) {
  std::erase_if(report.findings, [&](const Finding& finding) {
    const auto setting = severity_setting(policy, finding.rule);
    return setting != policy.severities.end() && !setting->second;
  });
  for (auto& finding : report.findings) {
    const auto setting = severity_setting(policy, finding.rule);
    if (setting != policy.severities.end() && finding.severity != Severity::note) {
      finding.severity = *setting->second;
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
  apply_severities(scope.policy, report);
  std::ranges::stable_sort(report.findings, is_worse);
}

void apply_policy(const Scope& scope, Report& report) {
  apply_expectations(scope, report);
  apply_judgements(scope, report);
}

}  // namespace twinptx::policy
