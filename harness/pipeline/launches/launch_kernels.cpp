#include "pipeline/launches/launch_kernels.h"

#include "binary/container.h"
#include "model/selector.h"
#include "model/symbol_name.h"
#include "pipeline/launches/executables.h"
#include "pipeline/launches/launcher.h"
#include "pipeline/launches/obstacles.h"
#include "pipeline/launches/statements.h"
#include "pipeline/one_sided_source.h"
#include "pipeline/programs/link.h"
#include "workspace/ready_made.h"

namespace twinptx::pipeline {
namespace {

// From the object, which has been built already, so that most sources need no further compile.
bool may_need_launches(const Plan& plan, const Unit& unit, const Strings& launched,
                       const Workspace& workspace) {
  auto object = evaluate(unit, first_variant_of_tree(plan), planned_architectures(plan),
                         Stage::object, workspace);
  object.system_folders = toolchain::system_folders(object.job);
  if (!workspace.config.launches.empty() || object.job.options.relocatable ||
      may_state_launch(unit.path) || std::ranges::any_of(user_headers(object), may_state_launch)) {
    return true;
  }
  const auto is_idle = [&](const SymbolName& kernel) {
    return !is_library_name(kernel.name) && !is_in(kernel.name, launched);
  };
  for (const auto& member : binary::find_device_code(object.compiled.output)) {
    for (const auto& code : member.code) {
      if (std::ranges::any_of(workspace::kernels_in(code), is_idle)) {
        return true;
      }
    }
  }
  return false;
}

Plan without_finished_units(Plan plan, const LaunchRequest& request, const Workspace& workspace) {
  std::vector<char> is_finished(plan.inputs.units.size());
  workspace.pool().parallel_for(is_finished.size(), [&](std::size_t at) {
    const auto& unit = plan.inputs.units[at];
    try {
      is_finished[at] =
          static_cast<char>(request.launched && is_in(unit.path, request.linked) &&
                            !may_need_launches(plan, unit, *request.launched, workspace));
    } catch (const Error&) {
      is_finished[at] = 1;  // its executable has reported that
    }
  });
  std::erase_if(plan.targets,
                [&](const workspace::Target& target) { return is_finished[target.unit] != 0; });
  return plan;
}

struct TargetResult {
  std::vector<LaunchedKernel> kernels;
  Limits not_checked;
  std::vector<Failure> failures;
  Strings kernel_names;
  std::vector<Finding> portability;
};

TargetResult launch_target(const Plan& plan, const EvaluatedTarget& target,
                           const LaunchRequest& request, const Workspace& workspace) {
  const auto source = unit_name(*target.unit);
  if (is_closed_library(*target.unit)) {
    return {.not_checked = {fmt::format(
                "the kernels of {}, as NVIDIA's closed libraries are not emulated", source)}};
  }
  const auto lacks_ptx = [](const Evaluation& side) { return side.ptx == nullptr; };
  if (request.settings.code == ExecutedCode::ptx && std::ranges::any_of(target.sides, lacks_ptx)) {
    return {.not_checked = {
                fmt::format("the kernels of {}, which holds no PTX for {}", source, target.arch)}};
  }
  const LaunchChoice choice{request.launched.value_or(Strings{}),
                            is_in(target.unit->path, request.linked), request.launched.has_value()};
  auto orders = make_orders(plan, target, request.settings, choice, workspace);
  TargetResult result{
      {}, std::move(orders.unmet_comments), std::move(orders.failures), orders.kernel_names};
  append(result.not_checked, std::move(orders.absent_kernels));
  for (auto& outcome : run_launcher(orders, target, workspace)) {
    result.kernels.push_back({source, target.unit->path, std::move(outcome)});
  }
  return result;
}

void report_kernel(const LaunchedKernel& kernel, const Workspace& workspace, Report& report) {
  const auto& outcome = kernel.outcome;
  report.tried_kernels.push_back(outcome.name);
  for (auto launch : outcome.launches) {
    launch.source = kernel.source;
    report.launches.push_back(std::move(launch));
  }
  for (auto finding : outcome.findings) {
    finding.source = kernel.source;
    report.findings.push_back(std::move(finding));
  }
  auto [not_checked, failures] = obstacles_of(outcome, kernel.source, true, workspace);
  for (const auto& limit : not_checked) {
    add_unique(report.not_checked, limit);
  }
  append(report.failures, std::move(failures));
}

void report_open_regions(const std::vector<LaunchedKernel>& kernels, Report& report) {
  const auto count = std::ranges::count_if(
      kernels, [](const LaunchedKernel& kernel) { return kernel.outcome.has_open_regions; });
  if (count > 0) {
    report.not_checked.emplace_back(
        fmt::format("the bounds of the memory that was invented for {}, as it has no known end; a "
                    "launch can state one, as in x[n]",
                    count_of(count, "kernel")));
  }
}

// Another source of the project may have the kernel.
void report_unmet_entries(const Strings& kernel_names, const Workspace& workspace, Report& report) {
  const auto& config = workspace.config;
  for (const auto& entry : config.launches) {
    if ((covers_project(workspace) || config.sources.empty()) &&
        unmet_globs(entry.selector.kernels, kernel_names).size() == entry.selector.kernels.size()) {
      report.not_checked.emplace_back(
          fmt::format("the launch at {}:{}, which matches no kernel of this run",
                      shown_path(config.file), entry.selector.line));
    }
  }
}

void report_build_failures(const std::vector<Failure>& failures, const LaunchRequest& request,
                           Report& report) {
  const bool has_failed = !report.failures.empty();
  for (const auto& failure : failures) {
    if (request.linked.empty()) {
      report.failures.push_back(failure);
    } else if (!has_failed) {
      add_unique(
          report.not_checked,
          Limit(fmt::format("the kernels of {}, which has no case and cannot be built or run",
                            failure.source)));
    }
  }
}

}  // namespace

std::optional<EvaluatedTarget> as_builds_of_one_source(const Plan& plan,
                                                       const Workspace& workspace) {
  const auto& units = plan.inputs.units;
  const auto is_named_file = [](const Unit& unit) {
    return !unit.is_source() && unit.is_named && unit.label.empty();
  };
  if (plan.targets.size() < 2 || !std::ranges::all_of(units, is_named_file)) {
    return std::nullopt;
  }
  EvaluatedTarget together{0, &plan.unit_of(plan.targets[0]), plan.targets[0].arch};
  Strings first_names;
  for (const auto& target : plan.targets) {
    const auto& unit = plan.unit_of(target);
    const auto& side = together.sides.emplace_back(
        evaluate(unit, {.name = unit_name(unit)}, {target.arch}, Stage::ptx, workspace));
    Strings names;
    for (const auto& kernel : side.kernels()) {
      names.push_back(canonical_name(kernel.symbol).name);
    }
    if (together.sides.size() == 1) {
      first_names = names;
    } else if (std::ranges::find_first_of(names, first_names) == names.end()) {
      return std::nullopt;
    }
  }
  return together;
}

std::vector<LaunchedKernel> launch_kernels(const Plan& plan, const LaunchRequest& request,
                                           const Workspace& workspace, Report& report) {
  const auto rest = without_finished_units(plan, request, workspace);
  std::vector<TargetResult> results(rest.targets.size());
  const auto visit = [&](const EvaluatedTarget& target) {
    results[target.index] = launch_target(rest, target, request, workspace);
    if (!is_in(target.unit->path, request.linked)) {
      results[target.index].portability = one_sided_findings(target, workspace);
    }
  };
  if (const auto together = as_builds_of_one_source(rest, workspace)) {
    visit(*together);
    report.variants.clear();
    for (const auto& side : together->sides) {
      report.variants.push_back({side.variant.name});
    }
  } else {
    report_build_failures(evaluate_targets(rest, Stage::ptx, workspace, visit), request, report);
  }
  std::vector<LaunchedKernel> kernels;
  Strings kernel_names;
  for (auto& result : results) {
    append(report.not_checked, result.not_checked);
    append(report.failures, result.failures);
    append(report.findings, result.portability);
    append(kernels, std::move(result.kernels));
    append(kernel_names, result.kernel_names);
  }
  for (const auto& kernel : kernels) {
    report_kernel(kernel, workspace, report);
  }
  if (request.settings.goal != launches::Goal::time_on_gpu) {
    report_open_regions(kernels, report);
  }
  report_unmet_entries(kernel_names, workspace, report);
  return kernels;
}

}  // namespace twinptx::pipeline
