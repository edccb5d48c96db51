#include <memory>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "project/compile_command.h"

namespace twinptx::cli {

Action declare_cc(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<project::CcOptions>();
  app.add_option("INPUT", invocation.request.inputs,
                 "One source, or the objects and libraries to link")
      ->option_text("...");
  add_build_options(app, invocation);
  app.add_option("-o,--output", options->output, "The object or the test binary")
      ->required()
      ->option_text("FILE");
  app.add_option("--depfile", options->depfile, "Write the headers that were read, as a make rule")
      ->option_text("FILE");
  return [&invocation, options] {
    project::Session session(invocation.request);
    print(stderr, project::compile_or_link(*options, session));
    session.runner.cache().trim();
    return status_clean;
  };
}

}  // namespace twinptx::cli
