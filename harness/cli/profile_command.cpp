#include "cli/commands.h"
#include "commands/profile.h"

namespace twinptx::cli {

Action declare_profile(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<pipeline::RunOptions>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description(
      "Sources, folders, a compile database, ready-made code, or executables");
  add_base_option(app, invocation);
  add_invent_option(app, options->invent);
  add_repeatable(app, "--arg", options->arguments, "X", "An argument for each program");
  app.add_option("--on", options->on, "Only the emulator counts")
      ->check(CLI::IsMember({"auto", "cpu"}))
      ->option_text("auto|cpu");
  app.add_option("--code", options->code, "Counts are always those of the SASS")
      ->check(CLI::IsMember({"both", "sass"}))
      ->option_text("both|sass");
  add_schedule_options(app, *options);
  return [&invocation, options] {
    return run_and_deliver(invocation, Subcommand::profile, [&](const Workspace& workspace) {
      return commands::profile(*options, workspace);
    });
  };
}

}  // namespace twinptx::cli
