#include <memory>

#include "cli/commands.h"
#include "commands/crosscheck.h"

namespace twinptx::cli {

void add_invent_option(CLI::App& app, std::string& choice) {
  app.add_option("--invent", choice,
                 "Launches for the kernels that nothing else runs (default), for all with no case "
                 "or main used, or for none")
      ->check(CLI::IsMember({"rest", "all", "none"}))
      ->option_text("rest|all|none");
}

Action declare_crosscheck(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<pipeline::RunOptions>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description(
      "Sources, folders, a compile database, PTX, executables, or results folders");
  app.get_option("--kernel")
      ->description("Only cases, and kernels with no case, whose names match");
  add_base_option(app, invocation);
  add_invent_option(app, options->invent);
  app.add_option("--write-case", options->case_file,
                 "Write the launches as test cases, into a new file")
      ->option_text("FILE.cu");
  add_run_options(app, *options);
  add_repeatable(app, "--arg", options->arguments, "X", "An argument for each program");
  app.add_option("--tolerance", options->tolerance,
                 "For floating-point values outside cases, such as ulps=2 (default: none)")
      ->option_text("ulps=N,relative=X,absolute=X");
  return [&invocation, options] {
    return run_and_deliver(invocation, Subcommand::crosscheck, [&](const Workspace& workspace) {
      return commands::crosscheck(*options, workspace);
    });
  };
}

}  // namespace twinptx::cli
