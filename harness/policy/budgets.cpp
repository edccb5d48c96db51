#include "policy/budgets.h"

#include <algorithm>

#include "model/findings/decisions.h"
#include "model/findings/local_memory.h"
#include "policy/figures.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

// Why a rule's findings at a place are accepted.
using Excuses = std::map<std::pair<Place, Rule>, std::string>;

void apply_budget(const Budget& budget, const Place& place, const KernelFacts& facts,
                  const Figures& figures, const Scope& scope, Excuses& excuses, Report& report) {
  for (const auto& [fact, limit] : budget.limits) {
    const auto value = figures.of(fact, place, facts);
    if (!value) {
      report.failures.push_back({place.source, place.variant,
                                 fmt::format("{} of {} is unknown, so its budget was not checked",
                                             name_of(fact), place.kernel)});
    } else if (is_past(fact, *value, limit)) {
      report.findings.push_back(finding_at(Rule::budget, place,
                                           entry_location(budget.selector, scope),
                                           findings::BrokenBudget{fact, *value, limit}));
    } else {
      report_unbounded_stack(fact, place, facts, report);
      for (const auto rule : fact_info(fact).excuses) {
        excuses[{place, rule}] = fmt::format("{} is within its budget of {}", name_of(fact), limit);
      }
    }
  }
}

std::vector<Place> subjects_of(const Selector& selector, const Scope& scope, const Report& report) {
  std::vector<Place> subjects;
  for (const auto& kernel : report.kernels) {
    for (const auto& own : kernel.variants) {
      if (Place place{kernel.name, kernel.source, kernel.arch, own.variant};
          selects(selector, place, scope, report)) {
        subjects.push_back(std::move(place));
      }
    }
  }
  return subjects;
}

// Its patterns for kernels and sources that none of its subjects matches.
Strings idle_patterns(const Selector& selector, const std::vector<Place>& subjects,
                      const Scope& scope, const Report& report) {
  const auto is_idle = [&](const Selector& part) {
    return std::ranges::none_of(
        subjects, [&](const Place& place) { return selects(part, place, scope, report); });
  };
  Strings idle;
  for (const auto& glob : selector.kernels) {
    if (is_idle({.kernels = {glob}})) {
      idle.push_back(glob);
    }
  }
  for (const auto& glob : selector.sources) {
    if (is_idle({.sources = {glob}})) {
      idle.push_back(glob);
    }
  }
  return idle;
}

// As when `sm_90` is named, and the build has moved on to sm_90a. In a matrix each job leaves some
// patterns idle, so they matter only if the run has a build that the budget leaves out.
void remark_on_idle_builds(const Selector& selector, const Scope& scope, Report& report) {
  for (const auto list : {&Selector::archs, &Selector::variants, &Selector::compilers}) {
    Selector part;
    Strings idle;
    for (const auto& glob : selector.*list) {
      part.*list = {glob};
      if (!is_in_run(part, scope, report)) {
        idle.push_back(glob);
      }
    }
    part.*list = selector.*list;
    if (!idle.empty() && subjects_of(part, scope, report) != subjects_of({}, scope, report)) {
      report.remarks.push_back(fmt::format(
          "The budget at {}:{} names {}, which this run lacks, and not all that it has.",
          shown_path(scope.config_file), selector.line, prose_list(idle)));
    }
  }
}

// The merge keeps what no shard has met. One that the budget is not for can only give notes.
void leave_to_merge(const Selector& selector, const std::vector<Place>& subjects, bool is_whole,
                    const Scope& scope, Report& report) {
  const bool has_say = is_in_run(selector, scope, report);
  const auto add = [&](const std::string& pattern, Severity severity) {
    auto finding = finding_at(Rule::budget, {}, entry_location(selector, scope),
                              findings::UnmatchedBudget{pattern});
    finding.severity = has_say ? severity : Severity::note;
    add_unmatched(std::move(finding), report);
  };
  if (subjects.empty()) {
    add("", is_whole ? Severity::error : Severity::warning);
  }
  if (selector.kernels.size() > 1 || selector.sources.size() > 1) {
    for (const auto& pattern : idle_patterns(selector, subjects, scope, report)) {
      add(pattern, Severity::warning);
    }
  }
}

// A budget that a renaming has left behind guards nothing.
void require_subject(const Selector& selector, const Scope& scope, Report& report) {
  if (report.kernels.empty() || !report.failures.empty() || !scope.ran_rules) {
    return;
  }
  const auto entry = fmt::format("budget at {}:{}", shown_path(scope.config_file), selector.line);
  const auto subjects = subjects_of(selector, scope, report);
  const bool is_whole = scope.covers_project && scope.has_all_kernels;
  if (!subjects.empty()) {
    remark_on_idle_builds(selector, scope, report);
  }
  if (report.shard) {
    leave_to_merge(selector, subjects, is_whole, scope, report);
  } else if (!is_in_run(selector, scope, report)) {
    report.remarks.push_back(
        fmt::format("The {} is for no variant or architecture of this run.", entry));
  } else if (subjects.empty() && is_whole) {
    report.findings.push_back(
        finding_at(Rule::budget, {}, entry_location(selector, scope), findings::UnmatchedBudget{}));
  } else if (subjects.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the {}, which matches no kernel of these inputs", entry));
  } else if (const auto idle = idle_patterns(selector, subjects, scope, report); !idle.empty()) {
    report.not_checked.emplace_back(
        fmt::format("the {} for {}, which matches no kernel", entry, prose_list(idle)));
  }
}

}  // namespace

void apply_budgets(const Scope& scope, Report& report) {
  Excuses excuses;
  const Figures figures(report);
  for (const auto& budget : scope.policy.budgets) {
    require_subject(budget.selector, scope, report);
    for (const auto& kernel : report.kernels) {
      for (const auto& [variant, facts] : kernel.variants) {
        if (const Place place{kernel.name, kernel.source, kernel.arch, variant};
            selects(budget.selector, place, scope, report)) {
          apply_budget(budget, place, facts, figures, scope, excuses, report);
        }
      }
    }
  }
  for (auto& finding : report.findings) {
    const auto excuse = excuses.find({place_of(finding), finding.rule});
    // The frame says nothing of how deep a recursion goes, or of what alloca takes.
    const bool is_unbounded = finding.cause == Cause::recursion ||
                              finding.values.get_if<findings::DynamicStack>() != nullptr;
    if (excuse != excuses.end() && !is_unbounded) {
      accept(finding, AcceptedBy::budget, excuse->second);
    }
  }
}

}  // namespace twinptx::policy
