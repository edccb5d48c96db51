#include "commands/crosscheck.h"

#include "commands/own_kernels.h"
#include "crosscheck/test_run.h"
#include "experiments/causes/causes.h"
#include "experiments/contraction.h"
#include "model/selector.h"
#include "pipeline/launches/case_file.h"
#include "pipeline/launches/executables.h"
#include "pipeline/launches/launch_kernels.h"
#include "pipeline/one_sided_source.h"
#include "pipeline/portability.h"
#include "pipeline/programs/base.h"
#include "pipeline/programs/link.h"
#include "pipeline/programs/results.h"
#include "workspace/executables.h"

namespace twinptx::commands {
namespace {

using workspace::Invention;
using workspace::Plan;

Report crosscheck_executable(const Plan& plan, const RunOptions& options,
                             const LaunchOptions& launch, const Workspace& workspace) {
  const TempFolder folder;
  auto builds = pipeline::build_programs(plan, folder.path(), workspace);
  // Only the linker knows for sure: cases may come from a header, or be plain GoogleTest tests.
  if (is_test_binary(builds[0].path)) {
    auto report = pipeline::compare_cases(builds, launch, workspace);
    explain_executable(plan, experiments::ExecutableKind::cases, options, launch, workspace,
                       report);
    return report;
  }
  const auto name = unit_name(plan.inputs.units[0]);
  for (auto& build : builds) {
    build.name = name;
  }
  const TempFolder unfused;
  auto check = program_check(name, builds, options, launch, workspace);
  check.without_contraction = experiments::without_contraction(plan, unfused.path(), workspace);
  check.read_declarations = [&] { return pipeline::declared_types(plan, workspace); };
  workspace.request.progress(0, 1, "running " + name);
  auto report = workspace::start_report(Subcommand::crosscheck, {.variants = plan.variants});
  judge_program(check, report);
  explain_executable(plan, experiments::ExecutableKind::whole_program, options, launch, workspace,
                     report);
  return report;
}

void compare_builds(const Plan& executable, const RunOptions& options, const LaunchOptions& launch,
                    const Workspace& workspace, Report& report) {
  for (const auto& plan : pipeline::comparison_plans(executable)) {
    auto compared = crosscheck_executable(plan, options, launch, workspace);
    const auto is_mismatch = [](const Finding& finding) {
      return finding.rule == Rule::result_mismatch;
    };
    if (std::ranges::any_of(compared.findings, is_mismatch) && base_of(plan.variants) == nullptr) {
      append(compared.findings, pipeline::version_macro_findings(plan, workspace));
    }
    pipeline::add_comparison(plan, std::move(compared), report);
  }
}

// A source may be a part of several executables.
void add_one_sided_source(const Plan& executable, const Workspace& workspace, Report& report) {
  auto found = pipeline::one_sided_findings(executable, workspace);
  std::erase_if(found, [&](const Finding& finding) {
    return std::ranges::any_of(report.findings, [&](const Finding& known) {
      return std::tie(known.rule, known.variant, known.location) ==
             std::tie(finding.rule, finding.variant, finding.location);
    });
  });
  append(report.findings, std::move(found));
}

void launch_other_kernels(const Plan& plan, const std::vector<Plan>& executables,
                          const Backend& backend, const RunOptions& options,
                          const Workspace& workspace, Report& report) {
  pipeline::LaunchRequest request{pipeline::launch_settings(options, backend, workspace)};
  if (backend.is_emulator()) {
    request.launched = report.launched_kernels;
  }
  for (const auto& executable : executables) {
    std::ranges::transform(executable.inputs.units, std::back_inserter(request.linked),
                           &workspace::Unit::path);
  }
  const auto earlier_limits = report.not_checked.size();
  const auto earlier_findings = report.findings.size();
  const auto launched = pipeline::launch_kernels(plan, request, workspace, report);
  experiments::explain_launches(plan, earlier_findings, options, request.settings, workspace,
                                report);
  if (!options.case_file.empty()) {
    pipeline::write_case_file(options.case_file, launched, report);
  }
  if (executables.empty() && launched.empty() && report.failures.empty() &&
      !has_own_globs(workspace)) {
    if (report.not_checked.size() > earlier_limits) {
      throw Error("nothing was run. Not checked: {}", report.not_checked[earlier_limits].text());
    }
    throw Error("no source has a kernel, a test case or a main")
        .hint("a kernel that is a template must be instantiated");
  }
}

Report crosscheck_sources(const RunOptions& options, const Workspace& workspace) {
  const auto backend = choose_backend(options.on);
  const auto plan = make_launch_plan(backend.arch, workspace);
  const auto invention = pipeline::invention_of(options.invent, workspace);
  auto report = start_report(Subcommand::crosscheck, plan);
  auto [tests, executables, not_linked] = pipeline::own_executables(plan, invention, workspace);
  if (tests) {
    executables.insert(executables.begin(), *tests);
  }
  if (invention == Invention::none) {
    append(report.not_checked, not_linked);
  }

  if (executables.empty() && invention == Invention::none) {
    throw Error("no source has a test case or a main")
        .hint("add a TWINPTX_CASE: see docs/cases.md");
  }
  if (!executables.empty() && plan.variants.size() < 2) {
    throw Error("the cross-check needs two variants or more")
        .hint("give --with twice, or not at all");
  }
  append(report.remarks, idle_flag_remarks(plan.variants, workspace.config));
  for (const auto& executable : executables) {
    const auto launch = launch_options(options, backend, plan, workspace);
    // What one of them lacks, such as a library, need not keep its kernels from being checked.
    try {
      compare_builds(executable, options, launch, workspace, report);
    } catch (const Error& error) {
      report.failures.push_back({.message = error.what(), .hint = error.hint()});
    }
    add_one_sided_source(executable, workspace, report);
  }
  if (invention != Invention::none) {
    launch_other_kernels(plan, executables, backend, options, workspace, report);
  }
  finish_execution_report(options, workspace, report);
  pipeline::show_base_paths(plan, report);
  return report;
}

// A waiver must not turn a run that compared nothing into a pass. A run that expects its finding
// has done its job by meeting it.
void require_a_comparison(Report& report) {
  const bool has_compared = std::ranges::any_of(report.cases, [](const CaseResult& result) {
    return result.elements > 0 || result.verdict == CaseVerdict::mismatch;
  });
  const bool has_met_expectation =
      std::ranges::count(report.findings, AcceptedBy::expectation, &Finding::accepted_by) > 0;
  if (!report.cases.empty() && !has_compared && !has_met_expectation &&
      !has_error(report.findings) && report.failures.empty()) {
    report.failures.push_back(
        {.message = "nothing was compared, for a reason that the config accepts",
         .hint = "correct the accepted finding, or expect it instead"});
  }
}

void require_each_glob(const Workspace& workspace, Report& report) {
  Strings names = report.tried_kernels;
  std::ranges::transform(report.cases, std::back_inserter(names), &CaseResult::name);
  const auto unmet = unmet_globs(workspace.request.kernels, names);
  if (!unmet.empty() && has_own_globs(workspace)) {
    report.failures.push_back({.message = "no case matches " + prose_list(unmet) +
                                          ", and no kernel that is run without one",
                               .hint = "--invent all runs every kernel by itself"});
  }
}

}  // namespace

Report crosscheck(const RunOptions& options, const Workspace& workspace) {
  Report report;
  if (workspace::are_ready_tests(workspace.request.inputs)) {
    report = compare_ready_made(options, workspace);
    experiments::note_missing_sources(options, workspace, report);
    launch_own_kernels(workspace.request.inputs.at(0), options, workspace, report);
    finish_execution_report(options, workspace, report);
  } else {
    report = crosscheck_sources(options, workspace);
  }
  require_each_glob(workspace, report);
  // A commit may change its tests, which is listed.
  if (workspace.request.base.empty()) {
    require_a_comparison(report);
  }
  return report;
}

}  // namespace twinptx::commands
