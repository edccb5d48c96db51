#include "commands/compare.h"

#include "experiments/causes/causes.h"
#include "experiments/fixes/fixer.h"
#include "experiments/suggest.h"
#include "pipeline/costs/costs.h"
#include "pipeline/listings.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "policy/expectations.h"
#include "policy/weights.h"

namespace twinptx::commands {

Report compare(const Workspace& workspace) {
  const auto plan = make_plan(workspace.request.inputs, workspace);

  const experiments::Suggester suggester(workspace);
  auto [report, files, unoptimized] =
      pipeline::survey(Subcommand::compare, plan, workspace,
                       [&](const pipeline::EvaluatedTarget& target, pipeline::Examined& examined) {
                         suggester.add_remedies(target, examined);
                         examined.diffs = same_family_verdicts(target, examined.pairings);
                       });
  suggester.add_summary(report);
  if (const auto request = pipeline::usual_cost_request(workspace)) {
    pipeline::measure_costs(plan, *request, workspace, report);
  }

  const auto scope = pipeline::scope_of(workspace, std::move(files));
  policy::apply_policy(scope, report);
  policy::weigh_findings(scope, report);
  policy::remark_on_expected(report);
  pipeline::fold_unoptimized(unoptimized, report);
  experiments::explain_counted_faults(plan, workspace, report);
  experiments::suggest_fixes(plan, workspace, report);
  return std::move(report);
}

}  // namespace twinptx::commands
