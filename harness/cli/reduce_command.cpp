#include "cli/commands.h"
#include "cli/terminal.h"
#include "commands/reduce.h"
#include "report/terminal/page.h"

namespace twinptx::cli {
namespace {

// Lines that stay, since a run takes minutes and may well go to a log.
experiments::reduce::Say progress_printer() {
  return [start = std::chrono::steady_clock::now()](std::string_view text) {
    const auto elapsed = std::chrono::steady_clock::now() - start;
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(elapsed).count();
    report::Page page(false);
    page.block(fmt::format("{}:{:02}  {}", seconds / 60, seconds % 60, text), "");
    print(stderr, std::move(page).finish());
  };
}

}  // namespace

Action declare_reduce(CLI::App& app, Invocation& invocation) {
  const auto request = std::make_shared<commands::ReduceRequest>();
  auto& run = request->options.run;
  app.add_option("INPUT", invocation.request.inputs,
                 "Sources, folders, or a compile database or its folder")
      ->option_text("...");
  add_repeatable(app, "--kernel", invocation.request.kernels, "GLOB",
                 "The kernel that has the finding")
      ->required();
  app.add_option("--rule", request->rule, "The finding's rule, such as slowdown")
      ->required()
      ->option_text("RULE");
  app.add_option("--into", request->folder, "The folder for repro.cu, check.sh and report.md")
      ->required()
      ->option_text("DIR");
  app.add_option_function<int>(
         "--time-limit",
         [request](int seconds) { request->options.time_limit = std::chrono::seconds(seconds); },
         "Then the smallest form so far is written (default: 300)")
      ->check(CLI::Range(1, 1'000'000))
      ->option_text("SECONDS");
  add_build_options(app, invocation);
  add_repeatable(app, "--arg", run.arguments, "X", "An argument for the program that launches it");
  app.add_option("--tolerance", run.tolerance, "A difference within it is no mismatch")
      ->option_text("ulps=N,relative=X,absolute=X");
  return [&invocation, request] {
    request->options.say = progress_printer();
    request->options.run.usual_code = ExecutedCode::ptx;
    print(stdout, commands::reduce(*request, open_workspace(invocation.request)));
    return status_clean;
  };
}

}  // namespace twinptx::cli
