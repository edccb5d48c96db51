#include "project/expectations.h"

#include <algorithm>
#include <set>

#include "analysis/rules.h"
#include "project/selection.h"

namespace twinptx::project {
namespace {

// A run-time finding may be about several variants at once, so a case's place names none.
std::vector<Place> places_for(const analysis::Rule& rule, const Report& report,
                              const Request& request) {
  std::vector<Place> places;
  if (is_one_of(rule.id, {"result-mismatch", "needs-gpu"})) {
    for (const auto& result : report.cases) {
      places.push_back({.kernel = result.name});
    }
  } else if (rule.is_run_time) {
    for (const auto& name :
         std::set(report.watched_kernels.begin(), report.watched_kernels.end())) {
      places.push_back({.kernel = name});
    }
  }
  for (const auto& kernel : report.kernels) {
    for (const auto& [variant, facts] : kernel.variants) {
      if (!rule.is_run_time && !is_of_base(variant, request)) {
        places.push_back({kernel.name, kernel.source, kernel.arch, variant});
      }
    }
  }
  return places;
}

std::set<Place> accept_expected(const Expectation& expectation, const Config& config,
                                Report& report) {
  const bool is_run_time = analysis::find_rule(expectation.rule)->is_run_time;
  std::set<Place> met;
  for (auto& finding : report.findings) {
    if (finding.rule == expectation.rule &&
        (finding.severity != Severity::note || finding.accepted.starts_with("expected")) &&
        selects(expectation.selector, place_of(finding), config, report)) {
      accept(finding, expectation.reason.empty() ? "expected" : "expected: " + expectation.reason);
      met.insert(is_run_time ? Place{.kernel = finding.kernel} : place_of(finding));
    }
  }
  return met;
}

void apply_expectation(const Expectation& expectation, const Session& session, Report& report) {
  const auto& config = session.config;
  const auto& selector = expectation.selector;
  const auto met = accept_expected(expectation, config, report);
  const auto unmet = [&](const Place& place, std::string message) {
    auto finding = config_finding("expectation", place, selector, config);
    finding.message = std::move(message);
    finding.hint = "if that is as it should be, narrow or remove this entry";
    return finding;
  };
  const auto& rule = *analysis::find_rule(expectation.rule);
  const auto places = places_for(rule, report, session.request);
  const bool can_show = std::ranges::any_of(report.variants, [&](const VariantInfo& variant) {
    return compiler_matches(expectation.against, variant);
  });
  bool exists = false;
  for (const auto& place : places) {
    exists = exists || selects({selector.kernels, selector.sources}, place, config, report);
    if (can_show && !met.contains(place) && selects(selector, place, config, report)) {
      report.findings.push_back(
          unmet(place, fmt::format("the expected `{}` finding is gone", expectation.rule)));
    }
  }
  if (!exists && !places.empty() && !rule.is_run_time && session.covers_project() &&
      session.request.kernels.empty() && report.failures.empty()) {
    add_unmatched(unmet({}, fmt::format("no kernel matches {}, of which `{}` is expected",
                                        prose_list(selector.kernels), expectation.rule)),
                  report);
  }
}

}  // namespace

void apply_expectations(const Session& session, Report& report) {
  for (const auto& expectation : session.config.expectations) {
    if (!session.request.facts_only) {
      apply_expectation(expectation, session, report);
    }
  }
}

}  // namespace twinptx::project
