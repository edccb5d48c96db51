#include "commands/profile.h"

#include "pipeline/costs/costs.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "policy/weights.h"
#include "workspace/executables.h"

namespace twinptx::commands {

Report profile(const pipeline::RunOptions& options, const workspace::Workspace& workspace) {
  const pipeline::CostRequest request{
      .options = options,
      .invention = pipeline::invention_of(options.invent, workspace),
      .runs_programs = true,
      .is_asked_for = true,
      .has_all_lines = true,
      .slowdown_limit = workspace.config.max_slowdown};
  pipeline::Survey survey;
  auto& report = survey.report;
  if (workspace::are_ready_tests(workspace.request.inputs)) {
    report = pipeline::ready_made_costs(request, workspace);
  } else {
    const auto plan = make_plan(workspace.request.inputs, workspace);
    survey = pipeline::survey(Subcommand::profile, plan, workspace);
    pipeline::measure_costs(plan, request, workspace, report);
  }
  const auto scope = pipeline::scope_of(workspace, std::move(survey.files));
  policy::apply_judgements(scope, report);
  policy::weigh_findings(scope, report);
  for (auto& finding : report.findings) {
    finding.severity = std::min(finding.severity, Severity::warning);
  }
  const auto is_counted = [](const KernelCost& cost) { return cost.counts.has_value(); };
  if (report.failures.empty() && std::ranges::none_of(report.costs, is_counted)) {
    report.failures.push_back({.message = "no kernel was run",
                               .hint = "state a launch that it can run: see docs/launches.md"});
  }
  return std::move(report);
}

}  // namespace twinptx::commands
