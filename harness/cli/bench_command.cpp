#include <memory>

#include "cli/commands.h"
#include "commands/bench.h"
#include "support/error.h"

namespace twinptx::cli {

Action declare_bench(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<commands::BenchOptions>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description(
      "Sources, folders, a compile database, PTX, or test binaries");
  add_invent_option(app, options->invent);
  app.get_option("--kernel")->description("Only timings whose case or kernel matches");
  app.add_option("--rounds", options->rounds, "Turns that each variant gets (default: 3)")
      ->check(CLI::Range(1, 1000))
      ->option_text("N");
  app.add_option("--samples", options->samples, "Samples of each timing in a round (default: 7)")
      ->check(CLI::Range(3, 100'000))
      ->option_text("N");
  app.add_option_function<double>(
         "--max-slowdown", [options](double ratio) { options->max_slowdown = ratio; },
         "Fail if a variant takes more than this many times as long as the first")
      ->option_text("RATIO");
  add_repeatable(app, "--arg", options->arguments, "X", "An argument for each test binary");
  return [&invocation, options] {
    return run_and_deliver(invocation, Subcommand::bench, [&](const Workspace& workspace) {
      if (options->max_slowdown && !(*options->max_slowdown > 0)) {
        throw Error("--max-slowdown takes a ratio above 0, such as 1.1");
      }
      return commands::bench(*options, workspace);
    });
  };
}

}  // namespace twinptx::cli
