#include "experiments/fixes/trial.h"

#include "experiments/fixes/evidence.h"
#include "experiments/fixes/results.h"
#include "pipeline/costs/costs.h"
#include "pipeline/listings.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "policy/weights.h"

namespace twinptx::experiments {
namespace {

// An instruction or two more in a prologue is within the estimate's error.
constexpr double most_slowdown = 1.02;

void add_costs(const Plan& plan, const Workspace& workspace, Report& report) {
  if (const auto request = pipeline::usual_cost_request(workspace)) {
    pipeline::measure_costs(plan, *request, workspace, report);
  }
}

// An expectation of a finding that has been cured is for the user to take out.
void judge(const policy::Scope& scope, Report& report) {
  policy::apply_policy(scope, report);
  for (auto& finding : report.findings) {
    if (finding.rule == Rule::expectation) {
      finding.severity = std::min(finding.severity, Severity::warning);
    }
  }
}

Findings restored(Findings findings, const TreeCopy& copy) {
  for (auto& finding : findings) {
    copy.restore(finding);
  }
  return findings;
}

std::string build_failure_text(const Failure& failure, const TreeCopy& copy) {
  const auto lines = split_lines(failure.message);
  const auto error =
      std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error:"); });
  return copy.without_root(fmt::format(
      "{} does not build under {}{}", shown_path(copy.original_of(failure.source)), failure.variant,
      error == lines.end() ? "" : fmt::format(":{}", after(*error, "error:"))));
}

std::size_t count_among(const Findings& cured, const Problem& problem) {
  return std::ranges::count_if(problem.findings, [&](const Finding& own) {
    return std::ranges::any_of(cured,
                               [&](const Finding& each) { return is_same_finding(each, own); });
  });
}

class WholeTrial {
 public:
  WholeTrial(Project& project, const State& state, const Problem& problem, const Texts& edited)
      : project_(project),
        state_(state),
        problem_(problem),
        edited_(edited),
        sources_(project.sources_reading(edited)),
        before_(project, sources_, state.edited),
        after_(project, sources_, overlaid(state.edited, edited)),
        plan_(after_.plan_against(before_)) {}

  TrialResult run(const ResultCheck& comparison) && {
    const std::function<std::string()> steps[] = {
        [&] { return build(); },
        [&] { return find_slower_kernel(); },
        [&] { return find_new_error(false); },
        [&] { return compare_results(comparison); },
        [&] { return build_host_code(); },
    };
    for (const auto& step : steps) {
      if (result_.obstacle.empty()) {
        result_.obstacle = step();
      }
    }
    if (result_.obstacle.empty()) {
      result_.evidence = evidence_text(survey_.report, problem_.first(), changes_, results_);
    }
    return std::move(result_);
  }

 private:
  std::string build() {
    survey_ =
        pipeline::survey(Subcommand::compare, plan_, after_.workspace_for(plan_, {}),
                         [](const pipeline::EvaluatedTarget& target, pipeline::Examined& examined) {
                           examined.diffs = same_family_verdicts(target, examined.pairings);
                         });
    auto& report = survey_.report;
    for (const auto& failure : report.failures) {
      const auto is_of_twin = [&](const Failure& other) {
        return other.source == failure.source && other.variant == twin_of(failure.variant);
      };
      if (std::ranges::any_of(report.failures, is_of_twin)) {
        result_.not_checked.emplace_back(
            fmt::format("the patch in {} under {}, which did not build before it",
                        shown_path(after_.original_of(failure.source)), failure.variant));
      } else if (!contains(failure.variant, "@")) {
        result_.builds = false;
        return build_failure_text(failure, after_);
      }
    }
    changes_ = changed_code(report);
    for (const auto& change : changes_) {
      add_unique(result_.changed_kernels, change.kernel);
    }
    if (changes_.empty()) {
      return "it changes no code";
    }
    const auto workspace = after_.workspace_for(plan_, result_.changed_kernels);
    add_costs(plan_, workspace, report);
    judge(pipeline::scope_of(workspace, std::move(survey_.files)), report);
    result_.cured =
        cured_findings(state_.findings, restored(report.findings, after_), problem_.first().source,
                       result_.changed_kernels, project_.texts_with(state_.edited), edited_);
    return count_among(result_.cured, problem_) == 0 ? "the finding stays" : "";
  }

  [[nodiscard]] std::string find_slower_kernel() const {
    for (const auto& change : changes_) {
      const auto ratio = ratio_to_twin(survey_.report, change);
      if (!ratio) {
        return fmt::format("{} cannot be run under {}, so nothing vouches for the edit",
                           change.kernel, change.variant);
      }
      if (*ratio > most_slowdown) {
        return fmt::format("{} is {:.2f} times slower by estimate under {}", change.kernel, *ratio,
                           change.variant);
      }
    }
    return "";
  }

  // None is ever sought among the twins, so their costs have to tell.
  [[nodiscard]] bool had_slowdown(const Finding& slowdown) const {
    std::set<double> times;
    for (const auto& variant : project_.plan().variants) {
      const policy::Place twin{slowdown.kernel, slowdown.source, slowdown.arch,
                               twin_of(variant.name)};
      if (const auto time = time_of(survey_.report, twin)) {
        times.insert(*time);
      }
    }
    return !times.empty() &&
           *times.rbegin() >= project_.workspace().config.max_slowdown * *times.begin();
  }

  // A race or a fault that a launch shows is a regression.
  [[nodiscard]] std::string find_new_error(bool of_launch) const {
    const auto& findings = survey_.report.findings;
    for (const auto& finding : findings) {
      const auto is_its_twin = [&](const Finding& old) {
        return kind_of(old) == kind_of(finding) && is_real(old) &&
               old.variant == twin_of(finding.variant) &&
               std::tie(old.kernel, old.source, old.arch) ==
                   std::tie(finding.kernel, finding.source, finding.arch);
      };
      const bool is_old = !of_launch && (std::ranges::any_of(findings, is_its_twin) ||
                                         (finding.rule == Rule::slowdown && had_slowdown(finding)));
      if (finding.severity == Severity::error && finding.is_regression == of_launch && !is_old &&
          is_in(finding.kernel, result_.changed_kernels)) {
        return fmt::format("{} gets a new error under {}: {}", finding.kernel, finding.variant,
                           name_of(finding.rule));
      }
    }
    return "";
  }

  std::string compare_results(const ResultCheck& comparison) {
    const auto lines = edited_lines(project_.texts_with(state_.edited), edited_);
    results_.obstacle = find_new_error(true);
    // That has held the races against the twin's, and a kernel may have some of its own.
    if (results_.obstacle.empty()) {
      results_ = compare_with_twins(after_, plan_, changes_, lines,
                                    {.no_races = true, .tolerance = comparison.tolerance});
    }
    if (!results_.obstacle.empty() && !comparison.with_checks.empty()) {
      const TreeCopy checked(project_, sources_, overlaid(state_.edited, comparison.with_checks));
      auto again = compare_with_twins(after_, after_.plan_against(checked), changes_, lines,
                                      {.tolerance = comparison.tolerance});
      if (again.obstacle.empty()) {
        results_ = std::move(again);
      }
    }
    append(result_.not_checked, results_.not_checked);
    return results_.obstacle;
  }

  // The device's pass of a compiler does not see all that the host's does.
  std::string build_host_code() {
    const auto workspace = after_.workspace_for(plan_, {});
    const auto& variants = plan_.variants;
    const auto pairs = variants.size() / 2;
    Strings obstacles(sources_.size() * pairs);
    workspace.pool().parallel_for(obstacles.size(), [&](std::size_t job) {
      const auto source = job / pairs;
      const auto& unit = plan_.inputs.units[source];
      const auto failure_under = [&](const workspace::Variant& variant) -> std::optional<Failure> {
        try {
          evaluate(unit, variant, {sources_[source]->archs.front()}, pipeline::Stage::object,
                   workspace);
          return std::nullopt;
        } catch (const Error& error) {
          return Failure{unit_name(unit), variant.name, error.what()};
        }
      };
      const auto twin = 2 * (job % pairs);
      if (const auto failure = failure_under(variants[twin + 1]);
          failure && !failure_under(variants[twin])) {
        obstacles[job] = build_failure_text(*failure, after_);
      }
    });
    return std::ranges::max(obstacles);
  }

  Project& project_;
  const State& state_;
  const Problem& problem_;
  const Texts& edited_;
  ProjectSources sources_;
  TreeCopy before_;
  TreeCopy after_;
  Plan plan_;
  pipeline::Survey survey_;
  std::vector<policy::Place> changes_;
  ComparedResults results_;
  TrialResult result_;
};

}  // namespace

Assessment assess(const TreeCopy& copy, const Strings& kernels) {
  const auto workspace = copy.workspace_for(copy.plan(), kernels);
  auto [report, files, unoptimized] = pipeline::survey(Subcommand::compare, copy.plan(), workspace);
  add_costs(copy.plan(), workspace, report);
  const auto scope = pipeline::scope_of(workspace, std::move(files));
  judge(scope, report);
  Assessment assessment{restored(report.findings, copy)};
  std::erase_if(assessment.real, std::not_fn(is_real));
  policy::weigh_findings(scope, report);
  assessment.weighed = restored(std::move(report.findings), copy);
  return assessment;
}

TrialResult screen(Project& project, const State& state, const Problem& problem,
                   const Texts& edited) {
  const auto& first = problem.first();
  const TreeCopy copy(project, project.input_named(first.source), overlaid(state.edited, edited));
  const auto workspace = copy.workspace_for(copy.plan(), problem.kernels());
  auto [report, files, unoptimized] = pipeline::survey(Subcommand::compare, copy.plan(), workspace);
  if (!report.failures.empty()) {
    return {.obstacle = build_failure_text(report.failures.front(), copy), .builds = false};
  }
  if (rule_info(first.rule).origin == RuleOrigin::counted) {
    add_costs(copy.plan(), workspace, report);
  }
  judge(pipeline::scope_of(workspace, std::move(files)), report);
  TrialResult result{.cured = cured_findings(state.findings, restored(report.findings, copy),
                                             first.source, problem.kernels(),
                                             project.texts_with(state.edited), edited)};
  std::erase_if(result.cured,
                [&](const Finding& each) { return count_among({each}, problem) == 0; });
  result.obstacle = result.cured.empty() ? "the finding stays" : "";
  return result;
}

TrialResult run_trial(Project& project, const State& state, const Problem& problem,
                      const Texts& edited, const ResultCheck& comparison) {
  return WholeTrial(project, state, problem, edited).run(comparison);
}

}  // namespace twinptx::experiments
