#include "commands/run.h"

#include "commands/own_kernels.h"
#include "crosscheck/test_run.h"
#include "experiments/causes/causes.h"
#include "pipeline/one_sided_source.h"
#include "pipeline/programs/checked_run.h"
#include "pipeline/programs/link.h"

namespace twinptx::commands {
namespace {

Workspace with_first_variant(Workspace workspace) {
  workspace.request.with.resize(1, "nvcc");
  return workspace;
}

Program build_program(const workspace::Plan& plan, const fs::path& folder,
                      const Workspace& workspace) {
  try {
    return pipeline::build_programs(plan, folder, workspace).at(0);
  } catch (const Error& error) {
    throw Error("{}", error.what()).hint(pipeline::hint_for_build(error));
  }
}

}  // namespace

RunResult run(const RunOptions& options, const Workspace& workspace) {
  const auto backend = choose_backend(options.on);
  const auto& input = workspace.request.inputs.at(0);
  if (!is_file(input)) {
    throw Error("{}: no such file", input);
  }

  if (input.ends_with(".cubin") || input.ends_with(".ptx") || input.ends_with(".fatbin")) {
    throw Error("{} holds kernels, and no program that launches them", input)
        .hint("`twinptx crosscheck` runs them on launches that it invents, or that you state");
  }

  const TempFolder scratch;
  Program program{input, input};
  workspace::Plan plan;
  if (input.ends_with(".cu")) {
    plan = make_program_plan(backend.arch, with_first_variant(workspace));
    program = build_program(plan, scratch.path(), workspace);
    program.name = input;
  }

  RunResult result{start_report(Subcommand::run, plan)};
  const auto launch = launch_options(options, backend, plan, workspace);
  if (plan.variants.empty()) {
    experiments::note_missing_sources(options, workspace, result.report);
  }
  const auto ran = pipeline::run_with_checks(program, backend, launch, result.report);
  if (!plan.variants.empty()) {
    using enum experiments::ExecutableKind;
    explain_executable(plan, is_test_binary(program.path) ? cases : whole_program, options, launch,
                       workspace, result.report);
  }
  launch_own_kernels(program.path, options, with_first_variant(workspace), result.report);
  finish_execution_report(options, workspace, result.report);
  result.program_status = report_own_status(ran, result.report);
  return result;
}

}  // namespace twinptx::commands
