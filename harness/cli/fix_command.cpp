#include "cli/commands.h"
#include "commands/fix.h"

namespace twinptx::cli {

Action declare_fix(CLI::App& app, Invocation& invocation) {
  const auto request = std::make_shared<commands::FixRequest>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description("Sources, folders, or a compile database or its folder");
  app.add_flag("--apply", request->applies, "Write the files, and print no patch");
  app.add_flag("--unsafe", request->is_unsafe,
               "Also try edits that change rounding, or what a kernel may be given");
  app.add_option_function<int>(
         "--budget", [request](int builds) { request->budget = builds; },
         "The most builds for one cause (default: 24)")
      ->check(CLI::Range(1, 10'000))
      ->option_text("N");
  app.add_option("--tolerance", request->tolerance, "For an edit of --unsafe that changes rounding")
      ->option_text("ulps=N,relative=X,absolute=X");
  return [&invocation, request] {
    invocation.prints_patch = !request->applies;
    return run_and_deliver(invocation, Subcommand::fix, [&](const Workspace& workspace) {
      return commands::fix(*request, workspace);
    });
  };
}

}  // namespace twinptx::cli
