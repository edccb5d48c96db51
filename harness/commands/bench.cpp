#include "commands/bench.h"

#include "bench/measured_cost.h"
#include "crosscheck/backend.h"
#include "pipeline/costs/costs.h"
#include "pipeline/costs/estimates.h"
#include "pipeline/launches/executables.h"
#include "pipeline/launches/timings.h"
#include "pipeline/programs/launch.h"
#include "pipeline/programs/link.h"
#include "pipeline/scope.h"
#include "pipeline/survey.h"
#include "workspace/executables.h"

namespace twinptx::commands {
namespace {

Backend gpu_to_time_on() {
  try {
    return first_gpu();
  } catch (const Error& error) {
    throw Error("timing needs an NVIDIA GPU, and there is none: {}", error.what())
        .hint(
            "build test binaries here with `twinptx cc`, and time them on a machine that has one");
  }
}

Report bench_binaries(const BenchOptions& options, const workspace::Request& request) {
  std::vector<Program> binaries;
  for (const auto& input : request.inputs) {
    if (is_folder(input)) {
      throw Error("{} is a results folder, and timing needs the test binary itself", input);
    }
    binaries.push_back({input, input});
  }
  const auto gpu = gpu_to_time_on();
  auto variants = run_rounds(binaries, options, request);
  pipeline::use_recorded_names(variants);
  Report report{.command = Subcommand::bench};
  for (const auto& [name, rounds] : variants) {
    report.variants.push_back({name, rounds[0].compiler, rounds[0].version});
  }
  judge_timings(variants, gpu.device, options.max_slowdown, report);
  return report;
}

// Returns the sources that went into the test binary.
std::vector<fs::path> time_cases(const workspace::Plan& plan, workspace::Invention invention,
                                 const Backend& gpu, const BenchOptions& options,
                                 const Workspace& workspace, Report& report) {
  const auto executables = pipeline::own_executables(plan, invention, workspace);
  if (invention == workspace::Invention::none) {
    append(report.not_checked, executables.not_checked);
    for (const auto& program : executables.programs) {
      report.not_checked.emplace_back(unit_name(program.inputs.units[0]) + ", which has no case");
    }
  }
  std::vector<fs::path> sources;
  if (executables.tests) {
    const TempFolder folder;
    const auto binaries = pipeline::build_programs(*executables.tests, folder.path(), workspace);
    judge_timings(run_rounds(binaries, options, workspace.request), gpu.device,
                  options.max_slowdown, report);
    std::ranges::transform(executables.tests->inputs.units, std::back_inserter(sources),
                           &workspace::Unit::path);
  }
  return sources;
}

void time_other_kernels(const workspace::Plan& plan, const std::vector<fs::path>& linked,
                        const Backend& gpu, const BenchOptions& options, const Workspace& workspace,
                        Report& report) {
  const pipeline::LaunchRequest request{
      {.goal = launches::Goal::time_on_gpu, .rounds = options.rounds, .samples = options.samples},
      linked};
  const auto launched = pipeline::launch_kernels(plan, request, workspace, report);
  pipeline::judge_launch_timings(launched, gpu.device, options.max_slowdown, report);
}

// The facts, estimates and findings of the kernels that were timed. They explain, and do not gate.
void add_code_findings(const workspace::Plan& plan, workspace::Invention invention,
                       Workspace workspace, Report& report) {
  auto& kernels = workspace.request.kernels;
  kernels.clear();
  for (const auto& timing : report.timings) {
    append(kernels, timing.kernels);
  }
  if (kernels.empty()) {
    return;
  }
  auto [code, files, unoptimized] = pipeline::survey(Subcommand::bench, plan, workspace);
  const auto failures = code.failures.size();
  const auto surveyed = code.findings.size();
  pipeline::measure_costs(plan, {.invention = invention, .is_asked_for = true}, workspace, code);
  code.findings.resize(surveyed);
  code.failures.resize(failures);
  policy::apply_judgements(pipeline::scope_of(workspace, std::move(files)), code);
  for (auto& finding : code.findings) {
    finding.severity = std::min(finding.severity, Severity::warning);
    finding.measured = measured_cost(finding, report.timings);
  }
  report.kernels = std::move(code.kernels);
  report.costs = std::move(code.costs);
  pipeline::add_estimated_ratios(report);
  append(report.findings, code.findings);
  for (const auto& failure : code.failures) {
    report.not_checked.emplace_back(fmt::format("the code: {}", before(failure.message, "\n")));
  }
}

}  // namespace

Report bench(const BenchOptions& options, const Workspace& workspace) {
  if (workspace::are_ready_tests(workspace.request.inputs)) {
    auto report = bench_binaries(options, workspace.request);
    policy::apply_judgements(pipeline::scope_of(workspace, {}), report);
    return report;
  }
  const auto gpu = gpu_to_time_on();
  const auto plan = make_launch_plan(gpu.arch, workspace);
  const auto invention = pipeline::invention_of(options.invent, workspace);
  auto report = start_report(Subcommand::bench, plan);
  const auto linked = time_cases(plan, invention, gpu, options, workspace, report);
  if (invention != workspace::Invention::none) {
    time_other_kernels(plan, linked, gpu, options, workspace, report);
  }
  if (report.timings.empty() && report.failures.empty()) {
    report.failures.push_back(
        {.message = "nothing was timed",
         .hint = "add a TWINPTX_CASE, or state a launch: see docs/launches.md"});
  }
  policy::apply_judgements(pipeline::scope_of(workspace, {}), report);
  add_code_findings(plan, invention, workspace, report);
  return report;
}

}  // namespace twinptx::commands
