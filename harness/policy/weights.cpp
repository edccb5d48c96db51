#include "policy/weights.h"

#include "model/findings/costs.h"
#include "policy/selection.h"

namespace twinptx::policy {
namespace {

using FindingsOfPlace = std::vector<Finding*>;

// A rule whose severity the config sets is relied on, whatever a finding costs.
void excuse_if_cheap(Finding& finding, const Policy& policy) {
  if (finding.severity == Severity::warning && rule_info(finding.rule).has_price && finding.cost &&
      *finding.cost < least_felt_ratio && !policy.severities.contains(finding.rule)) {
    accept(finding, AcceptedBy::other, "it costs next to nothing");
  }
}

void take_over_decision(const Finding& cause, Finding& symptom) {
  const bool is_decided = cause.accepted_by == AcceptedBy::waiver ||
                          cause.accepted_by == AcceptedBy::expectation ||
                          cause.accepted_by == AcceptedBy::budget;
  if (is_decided && cause.group == symptom.group && symptom.severity != Severity::note) {
    symptom.severity = Severity::note;
    symptom.accepted = cause.accepted;
    symptom.accepted_by = cause.accepted_by;
  }
}

// What the counts show of a cause needs no waiver of its own.
void follow_root(Finding& symptom, const FindingsOfPlace& findings) {
  if (rule_info(symptom.rule).origin != RuleOrigin::counted || !rule_info(symptom.rule).has_price) {
    return;
  }
  for (const auto* cause : findings) {
    if (cause->rule != symptom.rule && before(cause->group, " ") == name_of(cause->rule)) {
      take_over_decision(*cause, symptom);
    }
  }
}

// Against the base or the golden it is news, even if its cause is not.
void follow_cause(Finding& slowdown, const FindingsOfPlace& findings, const Policy& policy) {
  const auto* const values = slowdown.values.get_if<findings::EstimatedSlowdown>();
  if (values == nullptr || slowdown.cause != Cause::other_variant) {
    return;
  }
  for (const auto* cause : findings) {
    if (cause->rule == values->explaining_rule) {
      take_over_decision(*cause, slowdown);
    }
  }
  const auto setting = policy.severities.find(values->explaining_rule);
  if (setting != policy.severities.end() && !policy.severities.contains(Rule::slowdown)) {
    slowdown.severity = std::min(slowdown.severity, setting->second.value_or(Severity::note));
  }
}

// A slowdown that nothing explains, and a fact that is worse than its golden, are signs of the
// dearest trouble that the kernel has.
void join_loose_findings(const FindingsOfPlace& findings) {
  const Finding* dearest = nullptr;
  for (auto* finding : findings) {
    if (finding->rule == Rule::slowdown && finding->group.empty() && finding->cost) {
      finding->group =
          dearest != nullptr && dearest->rule == Rule::slowdown
              ? dearest->group
              : fmt::format("slowdown {}:{}", finding->location.file, finding->location.line);
    }
    if (!finding->group.empty() && finding->severity == Severity::error &&
        (dearest == nullptr || is_worse(*finding, *dearest))) {
      dearest = finding;
    }
  }
  for (auto* finding : findings) {
    if (dearest != nullptr && finding->rule == Rule::golden && finding->cause == Cause::worse &&
        finding->cost) {
      finding->group = dearest->group;
    }
  }
}

// The most severe speaks for a group. Among those, the cause does if it is an error; else a
// slowdown, which quotes its cause.
void mark_symptoms(const FindingsOfPlace& findings) {
  const auto rank = [](const Finding& finding) {
    const bool is_cause = before(finding.group, " ") == name_of(finding.rule);
    const bool is_slowdown = finding.rule == Rule::slowdown;
    const bool is_at_root = finding.group.ends_with(fmt::format(":{}", finding.location.line));
    return std::tuple(finding.severity, is_cause, is_slowdown,
                      is_slowdown && finding.cause != Cause::other_variant, is_at_root);
  };
  std::map<std::string_view, const Finding*> heads;
  for (const auto* finding : findings) {
    auto& head = heads.try_emplace(finding->group, finding).first->second;
    head = rank(*finding) > rank(*head) ? finding : head;
  }
  for (auto* finding : findings) {
    finding->is_symptom = !finding->group.empty() && heads.at(finding->group) != finding;
  }
}

}  // namespace

void weigh_findings(const Scope& scope, Report& report) {
  for (auto& finding : report.findings) {
    excuse_if_cheap(finding, scope.policy);
  }
  for (const auto& [place, findings] : findings_by_place(report.findings)) {
    for (auto* finding : findings) {
      follow_root(*finding, findings);
      follow_cause(*finding, findings, scope.policy);
    }
    join_loose_findings(findings);
    mark_symptoms(findings);
  }
  std::ranges::stable_sort(report.findings, is_worse);
}

void accept_debt_of_base(Report& report) {
  std::map<std::pair<Place, Rule>, int> growth;
  const auto key_of = [&](const Finding& finding) {
    auto place = place_of(finding);
    const auto variant = std::ranges::find(report.variants, place.variant, &VariantInfo::name);
    if (variant != report.variants.end() && !variant->base_of.empty()) {
      place.variant = variant->base_of;
    }
    return std::pair<Place, Rule>(place, finding.rule);
  };
  for (const auto& finding : report.findings) {
    if (finding.accepted_by == AcceptedBy::base_commit) {
      --growth[key_of(finding)];
    } else if (finding.severity != Severity::note) {
      ++growth[key_of(finding)];
    }
  }
  for (auto& finding : report.findings) {
    if (finding.cause != Cause::base && growth[key_of(finding)] <= 0) {
      accept(finding, AcceptedBy::debt_of_base);
    }
  }
}

Strings accepted_debt(const Report& report) {
  constexpr std::size_t most_listed = 20;
  std::vector<const Finding*> debt;
  for (const auto& finding : report.findings) {
    if (finding.accepted_by == AcceptedBy::golden && !finding.is_symptom) {
      debt.push_back(&finding);
    }
  }
  std::ranges::stable_sort(debt, std::greater(), [](const Finding* each) { return each->cost; });
  std::set<std::tuple<std::string, Location, Rule>> seen;
  std::erase_if(debt, [&](const Finding* finding) {
    const auto location = finding->group.empty() ? finding->location : Location{};
    return !seen.emplace(finding->group, location, finding->rule).second;
  });
  Strings lines;
  for (const auto* finding : std::span(debt).first(std::min(debt.size(), most_listed))) {
    lines.push_back(fmt::format("  {:>5}  {}:{}: {} in {} under {}",
                                finding->cost ? ratio_text(*finding->cost) + "x" : "?",
                                finding->location.file, finding->location.line,
                                name_of(finding->rule), finding->kernel, finding->variant));
  }
  if (debt.size() > most_listed) {
    lines.push_back(
        fmt::format("  and {} more, which `twinptx compare` shows", debt.size() - most_listed));
  }
  if (!lines.empty()) {
    lines.insert(lines.begin(),
                 "The goldens accept this debt, with its estimated slowdown, dearest first:");
  }
  return lines;
}

}  // namespace twinptx::policy
