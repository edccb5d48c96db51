#include "commands/check.h"

#include <algorithm>

#include "experiments/causes/causes.h"
#include "experiments/fixes/fixer.h"
#include "experiments/suggest.h"
#include "pipeline/costs/costs.h"
#include "pipeline/scope.h"
#include "pipeline/snapshots.h"
#include "pipeline/survey.h"
#include "policy/expectations.h"
#include "policy/goldens/debt.h"
#include "policy/goldens/gate.h"
#include "policy/goldens/update.h"
#include "policy/weights.h"

namespace twinptx::commands {
namespace {

// As with a build folder outside the project, whose goldens are found and whose config is not.
void report_unused_config(const policy::Coverage& coverage, const Workspace& workspace,
                          Report& report) {
  if (!workspace.config.file.empty()) {
    return;
  }
  for (const auto& folder : {coverage.folder.parent_path(), coverage.root}) {
    if (const auto config = workspace::find_config(folder)) {
      report.not_checked.emplace_back(
          fmt::format("the budgets and rules of {0}, since the first input is not below it; give "
                      "--config {0}",
                      shown_path(*config)));
      return;
    }
  }
}

// As when a checkout was copied with its build folder, which still names the first one's files.
void report_foreign_sources(const policy::Coverage& coverage, const Workspace& workspace,
                            Report& report) {
  const auto& config = workspace.config;
  if (coverage.has_database && !config.file.empty() && coverage.root != config.folder()) {
    report.not_checked.emplace_back(
        fmt::format("any source beside {}: those of the compile database are all in {}",
                    shown_path(config.file), shown_path(coverage.root)));
  }
}

// An update runs every kernel, whatever its golden has been.
void add_costs(const CheckOptions& options, const workspace::Plan& plan, policy::Lineage lineage,
               const Workspace& workspace, std::vector<policy::Snapshot>& snapshots,
               Report& report) {
  auto request = pipeline::usual_cost_request(workspace);
  if (!request) {
    if (!lineage.work.empty()) {
      report.not_checked.emplace_back(options.update ? "costs, which the goldens no longer keep"
                                                     : "the costs that the goldens keep");
    }
    return;
  }
  if (options.update) {
    lineage.with_only_facts.clear();
  }
  request->lineage = &lineage;
  request->holds_kept_clean = !options.update;
  const auto surveyed = report.findings.size();
  auto costs = pipeline::measure_costs(plan, *request, workspace, report);
  policy::add_costs(std::move(costs), std::span(report.findings).subspan(surveyed), snapshots);
}

}  // namespace

Report check(const CheckOptions& options, const Workspace& workspace) {
  auto plan = make_plan(workspace.request.inputs, workspace);
  if (plan.shard) {
    plan.shard->job +=
        fmt::format("{}{}", options.exact ? "-exact" : "", options.update ? "-update" : "");
  }
  if (plan.targets.empty()) {
    return start_report(Subcommand::check, plan);
  }

  pipeline::label_builds_like_goldens(options.golden, plan, workspace);
  pipeline::SnapshotRecorder recorder(options.golden, plan, workspace);
  const experiments::Suggester suggester(workspace);
  auto [report, files, unoptimized] =
      pipeline::survey(Subcommand::check, plan, workspace,
                       [&](const pipeline::EvaluatedTarget& target, pipeline::Examined& examined) {
                         suggester.add_remedies(target, examined);
                         recorder.record(target, examined);
                       });
  suggester.add_summary(report);
  auto [snapshots, coverage] = std::move(recorder).finish();
  auto lineage = policy::trace_lineage(snapshots, coverage);
  add_costs(options, plan, lineage, workspace, snapshots, report);
  const auto scope = pipeline::scope_of(workspace, std::move(files));
  policy::leave_out_excused_debt(scope, report, snapshots);
  report_foreign_sources(coverage, workspace, report);
  report_unused_config(coverage, workspace, report);

  const bool has_failures = !report.failures.empty();
  if (options.update && has_failures) {
    report.remarks.emplace_back("No golden was written or removed.");
  } else if (options.update) {
    append(report.remarks, policy::update_goldens(snapshots, coverage, lineage));
    lineage = {};
    for (auto& snapshot : snapshots) {
      for (auto& [kernel, cost] : snapshot.costs) {
        cost = {.ratio = 1};
      }
    }
  }

  policy::apply_expectations(scope, report);
  if (!options.update || !has_failures) {
    policy::hold_against_goldens(snapshots, coverage, lineage, options.exact, report);
  }
  policy::apply_judgements(scope, report);
  policy::weigh_findings(scope, report);
  pipeline::fold_unoptimized(unoptimized, report);
  experiments::explain_counted_faults(plan, workspace, report);
  experiments::suggest_fixes(plan, workspace, report);

  const bool has_errors =
      std::ranges::count(report.findings, Severity::error, &Finding::severity) > 0;
  if (options.update && report.failures.empty() && has_errors) {
    report.remarks.emplace_back("No golden can accept these errors, so `twinptx check` will fail.");
  }
  return std::move(report);
}

}  // namespace twinptx::commands
