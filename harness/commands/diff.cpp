#include "commands/diff.h"

#include <algorithm>

#include "pipeline/costs/estimates.h"
#include "pipeline/diffs/inputs.h"
#include "pipeline/survey.h"
#include "support/error.h"

namespace twinptx::commands {
namespace {

// A compile database and a source of it are one input.
bool are_two_inputs(const Strings& names) {
  const auto is_database = [](const std::string& name) {
    return workspace::database_of(name).has_value();
  };
  return names.size() == 2 && is_database(names[0]) == is_database(names[1]);
}

}  // namespace

Report diff(std::optional<Level> level, const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  const bool has_base = !workspace.request.base.empty();
  if (inputs.size() > 2 && !workspace.is_whole_project) {
    throw Error("diff takes one input or two, not {}", inputs.size());
  }

  Report report;
  if (workspace.is_whole_project || !are_two_inputs(inputs)) {
    const auto plan = make_plan(inputs, workspace);
    report = pipeline::diff_variants(plan, level, workspace);
    pipeline::add_line_times(plan, workspace, report);
  } else if (has_base) {
    throw Error("--base takes one input, not two");
  } else {
    report = pipeline::diff_two_inputs(inputs[0], inputs[1], level, workspace);
  }

  Strings kernels;
  std::ranges::transform(report.diffs, std::back_inserter(kernels), &KernelDiff::kernel);
  std::ranges::transform(report.findings, std::back_inserter(kernels), &Finding::kernel);
  pipeline::require_kernels(kernels, workspace, report);
  if (report.diffs.empty() && report.failures.empty() && !has_base) {
    report.failures.push_back({.message = "the two sides have no kernel in common",
                               .hint = "kernels pair by name and architecture"});
  }
  return report;
}

}  // namespace twinptx::commands
