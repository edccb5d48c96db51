#include <memory>

#include "cli/commands.h"
#include "commands/crosscheck.h"

namespace twinptx::cli {

Action declare_crosscheck(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<pipeline::RunOptions>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description(
      "Sources with cases or a main, their folders, executables, or results folders");
  app.get_option("--kernel")->description("Only cases whose names match");
  add_run_options(app, *options);
  add_repeatable(app, "--arg", options->arguments, "X", "An argument for each program");
  app.add_option("--tolerance", options->tolerance,
                 "For floating-point values of whole programs, such as ulps=2 (default: none)")
      ->option_text("ulps=N,relative=X,absolute=X");
  return [&invocation, options] {
    return run_and_deliver(invocation, Subcommand::crosscheck, [&](const Workspace& workspace) {
      return commands::crosscheck(*options, workspace);
    });
  };
}

}  // namespace twinptx::cli
