#include "commands/check.h"

#include <algorithm>

#include "experiments/suggest.h"
#include "pipeline/scope.h"
#include "pipeline/snapshots.h"
#include "pipeline/survey.h"
#include "policy/expectations.h"
#include "policy/goldens/debt.h"
#include "policy/goldens/gate.h"
#include "policy/goldens/update.h"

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
  const auto scope = pipeline::scope_of(workspace, std::move(files));
  policy::leave_out_excused_debt(scope, report, snapshots);
  report_foreign_sources(coverage, workspace, report);
  report_unused_config(coverage, workspace, report);

  const bool has_failures = !report.failures.empty();
  if (options.update && has_failures) {
    report.remarks.emplace_back("No golden was written or removed.");
  } else if (options.update) {
    append(report.remarks, policy::update_goldens(snapshots, coverage));
  }

  policy::apply_expectations(scope, report);
  if (!options.update || !has_failures) {
    policy::hold_against_goldens(snapshots, coverage, options.exact, report);
  }
  policy::apply_judgements(scope, report);
  pipeline::fold_unoptimized(unoptimized, report);

  const bool has_errors =
      std::ranges::count(report.findings, Severity::error, &Finding::severity) > 0;
  if (options.update && report.failures.empty() && has_errors) {
    report.remarks.emplace_back("No golden can accept these errors, so `twinptx check` will fail.");
  }
  return std::move(report);
}

}  // namespace twinptx::commands
