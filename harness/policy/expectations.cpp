#include "policy/expectations.h"

#include <algorithm>
#include <set>

#include "model/findings/decisions.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

bool is_run_time(Rule rule) { return rule_info(rule).origin == RuleOrigin::run_time; }

std::vector<Place> places_named(const Strings& names) {
  std::vector<Place> places;
  for (const auto& name : std::set(names.begin(), names.end())) {
    places.push_back({.kernel = name});
  }
  return places;
}

// Where the finding could have been raised. A run-time finding may be about several variants at
// once, so its place has only a name.
std::vector<Place> places_for(const Expectation& expectation, const Report& report,
                              const Scope& scope) {
  const auto rule = expectation.rule;
  if (covers(Rule::result_mismatch, rule) || rule == Rule::needs_gpu) {
    Strings cases;
    std::ranges::transform(report.cases, std::back_inserter(cases), &CaseResult::name);
    const auto& globs = expectation.selector.kernels;
    // In a whole program, the finding is about a kernel.
    const bool names_case = unmet_globs(globs, cases).size() < globs.size();
    const bool is_compared = report.command == Subcommand::crosscheck;
    return places_named(names_case || !is_compared ? cases : report.watched_kernels);
  }
  if (is_run_time(rule)) {
    return places_named(report.watched_kernels);
  }
  std::vector<Place> places;
  if (rule_info(rule).origin == RuleOrigin::counted) {
    for (const auto& cost : report.costs) {
      if (cost.counts && !is_of_base(cost.variant, scope)) {
        places.push_back({cost.kernel, cost.source, cost.arch, cost.variant});
      }
    }
    return places;
  }
  for (const auto& kernel : report.kernels) {
    for (const auto& [variant, facts] : kernel.variants) {
      if (!is_of_base(variant, scope)) {
        places.push_back({kernel.name, kernel.source, kernel.arch, variant});
      }
    }
  }
  return places;
}

// Whether the entry is about the place, in some variant of the run and in some of its inputs.
bool selects_in_some_run(const Selector& selector, const Place& place, const Scope& scope,
                         const Report& report) {
  if (selects(selector, place, scope, report)) {
    return true;
  }
  for (const auto& variant : report.variants) {
    for (const auto& input : scope.inputs) {
      if (selects(selector, {place.kernel, input, "", variant.name}, scope, report)) {
        return true;
      }
    }
  }
  return false;
}

// Returns the places that have the finding.
std::set<Place> accept_expected(const Expectation& expectation, const Scope& scope,
                                Report& report) {
  std::set<Place> met;
  for (auto& finding : report.findings) {
    const bool counts =
        finding.severity != Severity::note || finding.accepted_by == AcceptedBy::expectation;
    if (covers(expectation.rule, finding.rule) && counts &&
        selects(expectation.selector, place_of(finding), scope, report)) {
      accept(finding, AcceptedBy::expectation, expectation.reason);
      met.insert(is_run_time(expectation.rule) ? Place{.kernel = finding.kernel}
                                               : place_of(finding));
    }
  }
  return met;
}

void apply_expectation(const Expectation& expectation, const Scope& scope, Report& report) {
  const auto& selector = expectation.selector;
  const auto rule = expectation.rule;
  const auto entry = entry_location(selector, scope);
  const auto met = accept_expected(expectation, scope, report);
  const auto places = places_for(expectation, report, scope);
  const bool can_show = has_compiler(expectation.against, report);
  const auto is_selected = is_run_time(rule) ? selects_in_some_run : selects;
  for (const auto& place : places) {
    if (can_show && !met.contains(place) && is_selected(selector, place, scope, report)) {
      report.findings.push_back(
          finding_at(Rule::expectation, place, entry, findings::MissingExpectedFinding{rule}));
    }
  }

  const auto is_its_kernel = [&](const Place& place) {
    return selects({selector.kernels, selector.sources}, place, scope, report);
  };
  if (places.empty() || is_run_time(rule) || rule_info(rule).origin == RuleOrigin::counted ||
      !report.failures.empty() || std::ranges::any_of(places, is_its_kernel)) {
    return;
  }
  if (scope.covers_project && scope.has_all_kernels) {
    const findings::UnmatchedExpectation values{rule, selector.kernels};
    add_unmatched(finding_at(Rule::expectation, {}, entry, values), report);
  } else if ((scope.covers_project || !scope.has_project) && scope.has_globs_of_config &&
             !report.shard) {
    report.not_checked.emplace_back(fmt::format(
        "the expectation at {}:{}, which matches no kernel of this run", entry.file, entry.line));
  }
}

}  // namespace

void apply_expectations(const Scope& scope, Report& report) {
  if (!scope.ran_rules) {
    return;
  }
  for (const auto& expectation : scope.policy.expectations) {
    apply_expectation(expectation, scope, report);
  }
}

void remark_on_expected(Report& report) {
  constexpr std::size_t most_named = 3;
  Strings kernels;
  Strings rules;
  for (const auto& finding : report.findings) {
    if (finding.accepted_by == AcceptedBy::expectation) {
      add_unique(kernels, finding.kernel);
      add_unique(rules, name_of(finding.rule));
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
