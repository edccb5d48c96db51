#include "pipeline/programs/base.h"

#include "crosscheck/program_run.h"
#include "workspace/executables.h"

namespace twinptx::pipeline {
namespace {

// Where no source of the working tree shows one either, it comes from a header.
bool base_has_entry(const Plan& plan, const Variant& base) {
  const auto has_entry = [](const Unit& unit) {
    return workspace::entry_of(unit) != workspace::Entry::none;
  };
  const bool is_in_header = std::ranges::none_of(plan.inputs.units, has_entry);
  return std::ranges::any_of(plan.inputs.units, [&](Unit unit) {
    const auto path = base.base ? base.base->find(unit.path) : std::nullopt;
    unit.path = path.value_or("");
    return path && (is_in_header || has_entry(unit));
  });
}

// The two sides were not given the same work.
bool is_change_of_test(const Finding& finding) {
  using enum Cause;
  return finding.rule == Rule::result_mismatch &&
         is_in(static_cast<Cause>(finding.cause),
               std::array{missing_case, inputs_differ, outputs_differ, launches_differ,
                          allocations_differ});
}

void judge_against_base(const std::string& base, Report& report) {
  for (auto& finding : report.findings) {
    if (is_change_of_test(finding)) {
      report.not_checked.emplace_back(
          fmt::format("{} against {}: {}", finding.kernel.empty() ? finding.source : finding.kernel,
                      base, finding.message));
    } else if (finding.variant == base) {
      accept(finding, AcceptedBy::base_commit, "it is of the base commit");
    } else if (finding.rule == Rule::result_mismatch && finding.cause == Cause::contraction) {
      finding.severity = std::min(finding.severity, Severity::warning);
    }
  }
  const bool has_changed_test = std::erase_if(report.findings, is_change_of_test) > 0;
  for (auto& result : report.cases) {
    const auto is_its_error = [&](const Finding& finding) {
      return finding.severity > Severity::note &&
             (report.cases.size() == 1 || finding.kernel == result.name);
    };
    const bool is_excused = result.verdict == CaseVerdict::failed ||
                            (result.verdict == CaseVerdict::mismatch && has_changed_test);
    if (is_excused && std::ranges::none_of(report.findings, is_its_error)) {
      result.verdict = CaseVerdict::not_compared;
      add_unique(report.not_checked,
                 Limit(fmt::format("the results of {} against {}", result.name, base)));
    }
  }
}

int badness(const CaseResult& result) {
  using enum CaseVerdict;
  constexpr std::array order{not_compared, equal, within_tolerance, needs_gpu, failed, mismatch};
  return static_cast<int>(std::ranges::find(order, static_cast<CaseVerdict>(result.verdict)) -
                          order.begin());
}

void drop_repeats(Report& compared, Report& report) {
  std::erase_if(compared.findings, [&](const Finding& finding) {
    return std::ranges::any_of(report.findings, [&](const Finding& known) {
      return std::tie(known.rule, known.kernel, known.variant, known.location, known.source,
                      known.cause) == std::tie(finding.rule, finding.kernel, finding.variant,
                                               finding.location, finding.source, finding.cause) &&
             (finding.rule != Rule::result_mismatch || finding.cause == Cause::case_failed);
    });
  });
  std::erase_if(compared.cases, [&](const CaseResult& result) {
    const auto known = std::ranges::find(report.cases, result.name, &CaseResult::name);
    if (known != report.cases.end() && badness(result) > badness(*known)) {
      *known = result;
    }
    return known != report.cases.end();
  });
}

}  // namespace

std::vector<Plan> comparison_plans(const Plan& plan) {
  if (base_of(plan.variants) == nullptr) {
    return {plan};
  }
  std::vector<Plan> plans{plan};
  std::erase_if(plans[0].variants, [](const Variant& variant) { return variant.base.has_value(); });
  for (std::size_t at = 0; at < plan.variants.size() && base_has_entry(plan, plan.variants[at]);
       at += 2) {
    plans.push_back(plan);
    plans.back().variants = {plan.variants[at], plan.variants[at + 1]};
  }
  if (plans[0].variants.size() < 2) {
    plans.erase(plans.begin());
  }
  return plans;
}

void add_comparison(const Plan& plan, Report compared, Report& report) {
  if (base_of(plan.variants) != nullptr) {
    judge_against_base(plan.variants[0].name, compared);
    drop_repeats(compared, report);
  }
  append_report(report, compared);
}

void show_base_paths(const Plan& plan, Report& report) {
  const auto show = [&](std::string& file) {
    file = file.empty() ? file : shown_file(fs::absolute(file), plan.variants);
  };
  for (auto& finding : report.findings) {
    if (base_of(plan.variants) == nullptr) {
      return;
    }
    show(finding.source);
    show(finding.location.file);
    for (auto& related : finding.related) {
      show(related.location.file);
    }
  }
}

}  // namespace twinptx::pipeline
