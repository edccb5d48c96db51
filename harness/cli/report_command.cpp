#include "cli/commands.h"
#include "commands/report.h"

namespace twinptx::cli {

Action declare_report(CLI::App& app, Invocation& invocation) {
  const auto files = std::make_shared<Strings>();
  app.add_option("FILE", *files, "Reports that --out json wrote")->required()->option_text("...");
  app.add_option("--config", invocation.request.config, "Instead of the nearest twinptx.toml")
      ->option_text("FILE");
  add_report_options(app, invocation);
  return [&invocation, files] {
    return run_and_deliver(invocation, Subcommand::report, [&](const Workspace& workspace) {
      return commands::merge_saved_reports(*files, workspace);
    });
  };
}

}  // namespace twinptx::cli
