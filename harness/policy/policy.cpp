#include "policy/policy.h"

#include <algorithm>

#include "model/findings/decisions.h"
#include "policy/budgets.h"
#include "policy/directives.h"
#include "policy/expectations.h"
#include "policy/race_idioms.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

// In a name that was pasted from a report, such as `copy(float*)`, the star is a pointer's.
Selector with_literal_names(Selector selector, const Report& report) {
  for (auto& glob : selector.kernels) {
    if (contains(glob, "*") && std::ranges::count(report.kernels, glob, &KernelReport::name) > 0) {
      glob = replace_all(glob, "*", "[*]");
    }
  }
  return selector;
}

void apply_waiver(const Waiver& waiver, const Scope& scope, Report& report) {
  const auto selector = with_literal_names(waiver.selector, report);
  bool is_used = false;
  for (auto& finding : report.findings) {
    if (covers(waiver.rule, finding.rule) && selects(selector, place_of(finding), scope, report)) {
      is_used = true;
      accept(finding, AcceptedBy::waiver, waiver.reason);
    }
  }
  if (!is_used && scope.covers_project && has_looked_for(waiver.rule, scope, report) &&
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

void apply_severities(const Policy& policy, std::vector<Finding>& findings) {
  std::erase_if(findings, [&](const Finding& finding) {
    const auto setting = severity_setting(policy, finding.rule);
    return setting != policy.severities.end() && !setting->second;
  });
  for (auto& finding : findings) {
    const auto setting = severity_setting(policy, finding.rule);
    if (setting != policy.severities.end() && finding.severity != Severity::note) {
      finding.severity = *setting->second;
    }
    if (finding.rests_on_guess) {
      finding.severity = std::min(finding.severity, Severity::warning);
    }
  }
}

Strings made_errors(std::initializer_list<Rule> rules, const Policy& policy) {
  Strings ids;
  for (const auto rule : rules) {
    const auto setting = severity_setting(policy, rule);
    if (setting != policy.severities.end() && setting->second == Severity::error) {
      ids.emplace_back(name_of(rule));
    }
  }
  return ids;
}

// A rule that the config makes an error is relied on, so its silence must not pass for a verdict.
void report_rules_that_cannot_run(const Scope& scope, Report& report) {
  const bool judges_code =
      report.command == Subcommand::check || report.command == Subcommand::compare;
  if (!judges_code || !scope.ran_rules || report.kernels.empty()) {
    return;
  }
  const auto lacks_ptx = [](const KernelReport& kernel) {
    return std::ranges::none_of(kernel.variants, [](const VariantFacts& own) {
      return own.facts.ptx_accesses.has_value();
    });
  };
  const auto has_rival = [](const KernelReport& kernel) { return kernel.variants.size() > 1; };
  using enum Rule;
  const auto of_ptx =
      made_errors({param_copy, generic_address, fp64, call, slow_division}, scope.policy);
  if (!of_ptx.empty() && std::ranges::any_of(report.kernels, lacks_ptx)) {
    report.not_checked.emplace_back(prose_list(of_ptx) + " in code that has no PTX");
  }
  const auto of_rivals =
      made_errors({lost_readonly, precision, occupancy, unpaired_kernel}, scope.policy);
  if (!of_rivals.empty() && std::ranges::none_of(report.kernels, has_rival)) {
    report.not_checked.emplace_back(prose_list(of_rivals) + ", for want of a second variant");
  }
  if (!scope.has_project && !scope.policy.waivers.empty() &&
      !made_errors({stale_waiver}, scope.policy).empty()) {
    report.not_checked.emplace_back("stale-waiver in the config, which has no `sources`");
  }
}

}  // namespace

void apply_judgements(const Scope& scope, Report& report) {
  report_rules_that_cannot_run(scope, report);
  apply_budgets(scope, report);
  apply_directives(scope, report);
  for (const auto& waiver : scope.policy.waivers) {
    apply_waiver(waiver, scope, report);
  }
  apply_severities(scope.policy, report.findings);
  if (report.shard) {  // the merge may have no config
    apply_severities(scope.policy, report.shard->unmatched);
  }
  fold_race_idioms(report.findings);
  std::ranges::stable_sort(report.findings, is_worse);
}

void apply_policy(const Scope& scope, Report& report) {
  apply_expectations(scope, report);
  apply_judgements(scope, report);
}

}  // namespace twinptx::policy
