#include "commands/fix.h"

#include "experiments/fixes/fixer.h"
#include "pipeline/programs/launch.h"

namespace twinptx::commands {

Report fix(const FixRequest& request, const workspace::Workspace& workspace) {
  // A wrong one is refused before anything is built.
  pipeline::tolerance_of({.tolerance = request.tolerance}, workspace);
  const auto plan = make_plan(workspace.request.inputs, workspace);
  if (plan.variants.empty() && plan.inputs.failures.empty()) {
    throw Error("only sources can be fixed, and the inputs have none");
  }
  experiments::FixOptions options{
      .is_unsafe = request.is_unsafe,
      .tolerance = request.tolerance.empty() ? workspace.config.tolerance : request.tolerance};
  options.budget = request.budget.value_or(options.budget);
  return experiments::fix_sources(plan, options, request.applies, workspace);
}

}  // namespace twinptx::commands
