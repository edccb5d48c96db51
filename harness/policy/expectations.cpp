#include "policy/expectations.h"

#include <algorithm>
#include <set>

#include "analysis/rules.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

// A run-time finding may be about several variants at once, so a case's place names none.
std::vector<Place> places_for(const analysis::Rule& rule, const Report& report,
                              const Scope& scope) {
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
      if (!rule.is_run_time && !is_of_base(variant, scope)) {
        places.push_back({kernel.name, kernel.source, kernel.arch, variant});
      }
    }
  }
  return places;
}

std::set<Place> accept_expected(const Expectation& expectation, const Scope& scope,
                                Report& report) {
  const bool is_run_time = analysis::find_rule(expectation.rule)->is_run_time;
  std::set<Place> met;
  for (auto& finding : report.findings) {
    if (finding.rule == expectation.rule &&
        (finding.severity != Severity::note || finding.accepted.starts_with("expected")) &&
        selects(expectation.selector, place_of(finding), scope, report)) {
      accept(finding, expectation.reason.empty() ? "expected" : "expected: " + expectation.reason);
      met.insert(is_run_time ? Place{.kernel = finding.kernel} : place_of(finding));
    }
  }
  return met;
}

void apply_expectation(const Expectation& expectation, const Scope& scope, Report& report) {
  const auto& selector = expectation.selector;
  const auto met = accept_expected(expectation, scope, report);
  const auto unmet = [&](const Place& place, std::string message) {
    auto finding = config_finding("expectation", place, selector, scope);
    finding.message = std::move(message);
    finding.hint = "if that is as it should be, narrow or remove this entry";
    return finding;
  };
  const auto& rule = *analysis::find_rule(expectation.rule);
  const auto places = places_for(rule, report, scope);
  const bool can_show = std::ranges::any_of(report.variants, [&](const VariantInfo& variant) {
    return compiler_matches(expectation.against, variant);
  });
  bool exists = false;
  for (const auto& place : places) {
    exists = exists || selects({selector.kernels, selector.sources}, place, scope, report);
    if (can_show && !met.contains(place) && selects(selector, place, scope, report)) {
      report.findings.push_back(
          unmet(place, fmt::format("the expected `{}` finding is gone", expectation.rule)));
    }
  }
  if (!exists && !places.empty() && !rule.is_run_time && scope.covers_project &&
      scope.has_all_kernels && report.failures.empty()) {
    add_unmatched(unmet({}, fmt::format("no kernel matches {}, of which `{}` is expected",
                                        prose_list(selector.kernels), expectation.rule)),
                  report);
  }
}

}  // namespace

void apply_expectations(const Scope& scope, Report& report) {
  for (const auto& expectation : scope.policy.expectations) {
    if (scope.ran_rules) {
      apply_expectation(expectation, scope, report);
    }
  }
}

void remark_on_expected(Report& report) {
  constexpr std::size_t most_named = 3;
  Strings kernels;
  Strings rules;
  for (const auto& finding : report.findings) {
    if (finding.accepted.starts_with("expected")) {
      add_unique(kernels, finding.kernel);
      add_unique(rules, finding.rule);
    }
  }
  if (kernels.empty()) {
    return;
  }
  const auto which =
      kernels.size() <= most_named ? prose_list(kernels) : count_of(std::ssize(kernels), "kernel");
  report.remarks.push_back(
      fmt::format("Faulty on purpose, and caught: {} ({}). The config expects these findings.",
                  which, join(rules, ", ")));
}

}  // namespace twinptx::policy
