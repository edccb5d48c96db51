#include "cli/commands.h"
#include "commands/init.h"

namespace twinptx::cli {

Action declare_init(CLI::App& app, Invocation& invocation) {
  add_shared_options(app, invocation);
  return [&] {
    invocation.request = commands::init_config(invocation.request);
    const int status = run_and_deliver(invocation, Subcommand::check, commands::init_goldens);
    return status == status_findings ? status_clean : status;
  };
}

}  // namespace twinptx::cli
