#include "project/policy.h"

#include <algorithm>
#include <array>
#include <set>

#include "analysis/rules.h"
#include "project/selection.h"
#include "project/shown_path.h"
#include "project/source_policy.h"

namespace twinptx::project {
namespace {

void accept(Finding& finding, std::string reason) {
  finding.severity = Severity::note;
  finding.accepted = std::move(reason);
}

Finding config_finding(std::string rule, const Place& place, const Selector& entry,
                       const Config& config) {
  const auto severity = analysis::find_rule(rule)->severity;
  return {.rule = std::move(rule),
          .severity = severity,
          .kernel = place.kernel,
          .source = place.source,
          .arch = place.arch,
          .variant = place.variant,
          .location = {shown_path(config.file), entry.line}};
}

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
  const auto fail = [&](const Place& place, std::string message) {
    auto& finding =
        report.findings.emplace_back(config_finding("expectation", place, selector, config));
    finding.message = std::move(message);
    finding.hint = "if that is as it should be, narrow or remove this entry";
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
      fail(place, fmt::format("the expected `{}` finding is gone", expectation.rule));
    }
  }
  if (!exists && !places.empty() && !rule.is_run_time && session.is_whole_project &&
      session.request.kernels.empty() && !report.shard && report.failures.empty()) {
    fail({}, fmt::format("no kernel matches {}, of which `{}` is expected",
                         prose_list(selector.kernels), expectation.rule));
  }
}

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
                  const Config& config, Excuses& excuses, Report& report) {
  for (const auto& [name, limit] : budget.limits) {
    const auto& row = *std::ranges::find(budget_rows, name, &BudgetRow::name);
    const auto figure = facts.*row.figure;
    if (!figure || !facts.incomplete.empty()) {
      report.failures.push_back(
          {place.source, place.variant,
           fmt::format("{} of {} is unknown, so its budget was not checked", name, place.kernel)});
    } else if (row.is_floor ? *figure < limit : *figure > limit) {
      report.findings.push_back(config_finding("budget", place, budget.selector, config));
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

void apply_budgets(const Config& config, Report& report) {
  Excuses excuses;
  for (const auto& budget : config.budgets) {
    for (const auto& kernel : report.kernels) {
      for (const auto& [variant, facts] : kernel.variants) {
        if (const Place place{kernel.name, kernel.source, kernel.arch, variant};
            selects(budget.selector, place, config, report)) {
          apply_budget(budget, place, facts, config, excuses, report);
        }
      }
    }
  }
  for (auto& finding : report.findings) {
    const auto excuse = excuses.find({place_of(finding), finding.rule});
    // The frame says nothing of how deep a recursion goes.
    if (excuse != excuses.end() && finding.severity != Severity::note &&
        finding.cause != "recursion") {
      accept(finding, excuse->second);
    }
  }
}

// Whether the run has a variant and an architecture that the entry is about.
bool is_in_run(const Selector& selector, const Config& config, const Report& report) {
  const Selector builds{{}, {}, selector.variants, selector.compilers, selector.archs};
  return std::ranges::any_of(report.kernels, [&](const KernelReport& kernel) {
    return std::ranges::any_of(kernel.variants, [&](const VariantFacts& each) {
      return selects(builds, {.arch = kernel.arch, .variant = each.variant}, config, report);
    });
  });
}

void apply_waiver(const Waiver& waiver, const Session& session, Report& report) {
  bool is_used = false;
  for (auto& finding : report.findings) {
    if (finding.rule == waiver.rule &&
        selects(waiver.selector, place_of(finding), session.config, report)) {
      is_used = true;
      if (finding.severity != Severity::note) {
        accept(finding, "waived: " + waiver.reason);
      }
    }
  }
  if (!is_used && session.is_whole_project && has_looked_for(waiver.rule, session, report) &&
      is_in_run(waiver.selector, session.config, report)) {
    report.findings.push_back(
        stale_waiver_finding(waiver.rule, {shown_path(session.config.file), waiver.selector.line}));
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

void apply_expectations(const Session& session, Report& report) {
  for (const auto& expectation : session.config.expectations) {
    if (!session.request.facts_only) {
      apply_expectation(expectation, session, report);
    }
  }
}

void apply_judgements(const Session& session, Report& report) {
  apply_budgets(session.config, report);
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
