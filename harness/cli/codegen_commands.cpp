// The commands that look at generated code: compare, diff and check.
#include <memory>

#include "cli/commands.h"
#include "commands/check.h"
#include "commands/compare.h"
#include "commands/diff.h"

namespace twinptx::cli {
namespace {

CLI::Option* add_suggest_option(CLI::App& app, Invocation& invocation) {
  return app.add_flag(
      "--suggest", invocation.request.suggest,
      "Try edits, flags and compiler versions, and report those that cure a finding");
}

void add_no_run_option(CLI::App& app, Invocation& invocation) {
  auto* const no_run = app.add_flag("--no-run", invocation.request.no_run,
                                    "Execute nothing: no costs, and only facts are judged");
  app.add_flag("--run", invocation.request.run, "Execute ready-made code too, for its costs")
      ->excludes(no_run);
}

void add_cost_options(CLI::App& app, Invocation& invocation) {
  auto& request = invocation.request;
  add_no_run_option(app, invocation);
  add_invent_option(app, request.invent);
  app.add_option_function<std::string>(
         "--code",
         [&request](const std::string& code) { request.code = parse_name<ExecutedCode>(code); },
         "What the emulator executes (default: both); costs need SASS")
      ->check(CLI::IsMember({"both", "ptx", "sass"}))
      ->option_text("both|ptx|sass");
  app.add_option_function<double>(
         "--max-slowdown", [&request](double ratio) { request.max_slowdown = ratio; },
         "Fail from this ratio of estimates on (default: 1.2)")
      ->check(CLI::Range(1.001, 1e9))
      ->option_text("RATIO");
}

void add_survey_options(CLI::App& app, Invocation& invocation) {
  add_base_option(app, invocation);
  add_cost_options(app, invocation);
  app.add_option("--shard", invocation.request.shard,
                 "Do only one of N shares of the sources; `twinptx report` merges the reports")
      ->option_text("I/N");
  app.add_flag("--listings", invocation.request.listings,
               "Keep source, PTX and SASS in the JSON report, as --out html does");
}

}  // namespace

Action declare_compare(CLI::App& app, Invocation& invocation) {
  add_shared_options(app, invocation);
  add_survey_options(app, invocation);
  app.add_flag("--facts-only", invocation.request.facts_only,
               "Only the figures: no rules and no disassembly")
      ->excludes(add_suggest_option(app, invocation));
  return [&] { return run_and_deliver(invocation, Subcommand::compare, commands::compare); };
}

Action declare_diff(CLI::App& app, Invocation& invocation) {
  const auto level_text = std::make_shared<std::string>();
  add_shared_options(app, invocation);
  add_base_option(app, invocation);
  add_no_run_option(app, invocation);
  app.add_option("--level", *level_text, "What to show (default: lines across compilers, else ptx)")
      ->check(CLI::IsMember({"lines", "ptx", "sass"}))
      ->option_text("lines|ptx|sass");
  app.add_flag("-y,--side-by-side", invocation.view.side_by_side,
               "Two columns instead of a unified diff");
  return [&invocation, level_text] {
    std::optional<Level> level;
    for (const auto each : {Level::lines, Level::ptx, Level::sass}) {
      if (name_of(each) == *level_text) {
        level = each;
      }
    }
    return run_and_deliver(invocation, Subcommand::diff, [&](const Workspace& workspace) {
      return commands::diff(level, workspace);
    });
  };
}

Action declare_check(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<commands::CheckOptions>();
  add_shared_options(app, invocation);
  add_suggest_option(app, invocation);
  add_survey_options(app, invocation);
  app.add_option("--golden", options->golden, "The folder of goldens (default: ptx-golden)")
      ->option_text("DIR");
  app.add_flag("--update", options->update, "Rewrite the goldens from what is built now");
  app.add_flag("--exact", options->exact,
               "Also fail on any change of the PTX, its data, or ready-made SASS");
  return [&invocation, options] {
    const int status = run_and_deliver(
        invocation, Subcommand::check,
        [&](const Workspace& workspace) { return commands::check(*options, workspace); });
    return options->update && status == status_findings ? status_clean : status;
  };
}

}  // namespace twinptx::cli
