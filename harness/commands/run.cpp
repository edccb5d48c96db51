#include "commands/run.h"

#include "pipeline/programs/checked_run.h"
#include "pipeline/programs/link.h"

namespace twinptx::commands {
namespace {

Workspace with_first_variant(Workspace workspace) {
  workspace.request.with.resize(1, "nvcc");
  return workspace;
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
    program = pipeline::build_programs(plan, scratch.path(), workspace).at(0);
    program.name = input;
  }

  RunResult result{start_report(Subcommand::run, plan)};
  const auto launch = launch_options(options, backend, plan, workspace);
  const auto ran = pipeline::run_with_checks(program, backend, launch, result.report);
  finish_execution_report(options, workspace, result.report);
  result.program_status = report_own_status(ran, result.report);
  return result;
}

}  // namespace twinptx::commands
