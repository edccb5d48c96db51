#include "project/policy.h"

#include <algorithm>

#include "project/budgets.h"
#include "project/expectations.h"
#include "project/selection.h"
#include "project/shown_path.h"
#include "project/source_policy.h"

namespace twinptx::project {
namespace {

void apply_waiver(const Waiver& waiver, const Session& session, Report& report) {
  bool is_used = false;
  for (auto& finding : report.findings) {
    if (finding.rule == waiver.rule &&
        selects(waiver.selector, place_of(finding), session.config, report)) {
      is_used = true;
      accept(finding, "waived: " + waiver.reason);
    }
  }
  if (!is_used && session.is_whole_project && has_looked_for(waiver.rule, session, report) &&
      is_in_run(waiver.selector, session.config, report)) {
    add_unmatched(
        stale_waiver_finding(waiver.rule, {shown_path(session.config.file), waiver.selector.line}),
        report);
  }
}

void apply_severities(const Config& config, Report& report) {
  std::erase_if(report.findings, [&](const Finding& finding) {
    return config.severities.contains(finding.rule) && !config.severities.at(finding.rule);
  });
  for (auto& finding : report.findings) {
    if (finding.severity != Severity::note && config.severities.contains(finding.rule)) {
      finding.severity = config.severities.at(finding.rule).value_or(Severity::note);
    }
  }
}

}  // namespace

void apply_judgements(const Session& session, Report& report) {
  apply_budgets(session, report);
  apply_directives(session, report);
  for (const auto& waiver : session.config.waivers) {
    apply_waiver(waiver, session, report);
  }
  apply_severities(session.config, report);
  std::ranges::stable_sort(report.findings, is_worse);
}

void apply_policy(const Session& session, Report& report) {
  apply_expectations(session, report);
  apply_judgements(session, report);
}

}  // namespace twinptx::project
