#include "commands/bench.h"

#include "bench/measured_cost.h"
#include "crosscheck/backend.h"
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

// The facts and findings of the kernels that were timed. They explain, and do not gate.
void add_code_findings(const workspace::Plan& plan, Workspace workspace, Report& report) {
  auto& kernels = workspace.request.kernels;
  kernels.clear();
  for (const auto& timing : report.timings) {
    append(kernels, timing.kernels);
  }
  if (kernels.empty()) {
    return;
  }
  auto [code, files, unoptimized] = pipeline::survey(Subcommand::bench, plan, workspace);
  policy::apply_judgements(pipeline::scope_of(workspace, std::move(files)), code);
  for (auto& finding : code.findings) {
    finding.severity = std::min(finding.severity, Severity::warning);
    finding.measured = measured_cost(finding, report.timings);
  }
  report.kernels = std::move(code.kernels);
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
  const auto plan = plan_tests(gpu.arch, workspace);
  const TempFolder folder;
  const auto binaries = pipeline::build_programs(plan, folder.path(), workspace);
  auto report = start_report(Subcommand::bench, plan);
  judge_timings(run_rounds(binaries, options, workspace.request), gpu.device, options.max_slowdown,
                report);
  policy::apply_judgements(pipeline::scope_of(workspace, {}), report);
  add_code_findings(plan, workspace, report);
  return report;
}

}  // namespace twinptx::commands
