#include <memory>

#include "cli/commands.h"
#include "project/crosscheck.h"

namespace twinptx::cli {

Action declare_crosscheck(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<project::CrosscheckOptions>();
  add_shared_options(app, invocation);
  app.get_option("INPUT")->description(
      "Sources with cases or their folders, test binaries, or results folders");
  app.get_option("--kernel")->description("Only cases whose names match");
  app.add_option("--on", options->on, "What runs the kernels (default: auto)")
      ->check(CLI::IsMember({"auto", "gpu", "cpu"}))
      ->option_text("auto|gpu|cpu");
  add_repeatable(app, "--arg", options->arguments, "X", "An argument for each test binary");
  return [&invocation, options] {
    return run_and_deliver(invocation, "crosscheck", [&](project::Session& session) {
      return project::crosscheck(*options, session);
    });
  };
}

}  // namespace twinptx::cli
