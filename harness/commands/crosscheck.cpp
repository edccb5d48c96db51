#include "commands/crosscheck.h"

#include "crosscheck/test_run.h"
#include "experiments/contraction.h"
#include "model/selector.h"
#include "pipeline/portability.h"
#include "pipeline/programs/link.h"
#include "pipeline/programs/results.h"
#include "workspace/executables.h"

namespace twinptx::commands {
namespace {

void crosscheck_executable(const workspace::Plan& plan, const RunOptions& options,
                           const LaunchOptions& launch, const Workspace& workspace,
                           Report& report) {
  const TempFolder folder;
  auto builds = pipeline::build_programs(plan, folder.path(), workspace);
  // Only the linker knows for sure: cases may come from a header, or be plain GoogleTest tests.
  if (is_test_binary(builds[0].path)) {
    append_report(report, pipeline::compare_cases(builds, launch, workspace));
    return;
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
  judge_program(check, report);
}

Report crosscheck_sources(const RunOptions& options, const Workspace& workspace) {
  const auto backend = choose_backend(options.on);
  const auto sources = make_program_plan(backend.arch, workspace);
  if (sources.variants.size() < 2) {
    throw Error("the cross-check needs two variants or more")
        .hint("give --with twice, or not at all");
  }
  const auto executables = divide_sources(sources);
  if (!executables.tests && executables.programs.empty()) {
    throw Error("no source has a test case or a main")
        .hint("add a TWINPTX_CASE: see docs/cases.md");
  }
  const auto launch = launch_options(options, backend, sources, workspace);
  auto report = start_report(Subcommand::crosscheck, sources);
  append(report.not_checked, executables.not_checked);
  append(report.remarks, idle_flag_remarks(sources.variants, workspace.config));
  const auto mismatches = [&] {
    return std::ranges::count_if(report.findings, [](const Finding& finding) {
      return finding.rule == Rule::result_mismatch;
    });
  };
  const auto compare = [&](const workspace::Plan& plan) {
    const auto earlier = mismatches();
    crosscheck_executable(plan, options, launch, workspace, report);
    if (mismatches() > earlier) {
      append(report.findings, pipeline::version_macro_findings(plan, workspace));
    }
  };
  if (executables.tests) {
    compare(*executables.tests);
  }
  std::ranges::for_each(executables.programs, compare);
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
  if (!has_compared && !has_met_expectation && !has_error(report.findings) &&
      report.failures.empty()) {
    report.failures.push_back(
        {.message = "nothing was compared, for a reason that the config accepts",
         .hint = "correct the accepted finding, or expect it instead"});
  }
}

}  // namespace

Report crosscheck(const RunOptions& options, const Workspace& workspace) {
  Report report;
  if (workspace::are_ready_tests(workspace.request.inputs)) {
    report = compare_ready_made(options, workspace);
  } else {
    report = crosscheck_sources(options, workspace);
  }

  Strings cases;
  std::ranges::transform(report.cases, std::back_inserter(cases), &CaseResult::name);
  const auto unmet = unmet_globs(workspace.request.kernels, cases);
  if (!unmet.empty() && has_own_globs(workspace)) {
    report.failures.push_back({.message = "no case matches " + prose_list(unmet),
                               .hint = "here --kernel takes a glob over the names of cases"});
  }
  finish_execution_report(options, workspace, report);
  require_a_comparison(report);
  return report;
}

}  // namespace twinptx::commands
