#include <memory>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "commands/cc.h"

namespace twinptx::cli {

Action declare_cc(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<commands::CcOptions>();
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
    const auto workspace = open_workspace(invocation.request);
    print(stderr, commands::compile_or_link(*options, workspace));
    workspace.runner->cache().trim();
    return status_clean;
  };
}

}  // namespace twinptx::cli
