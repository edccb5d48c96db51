#include "commands/compare.h"

#include "experiments/suggest.h"
#include "pipeline/listings.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "policy/expectations.h"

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

  policy::apply_policy(pipeline::scope_of(workspace, std::move(files)), report);
  policy::remark_on_expected(report);
  pipeline::fold_unoptimized(unoptimized, report);
  return std::move(report);
}

}  // namespace twinptx::commands
