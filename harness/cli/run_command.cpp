#include <memory>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "commands/run.h"

namespace twinptx::cli {
namespace {

// `words` start at the program, or at a "--" that brings compiler flags or only ends the options.
// Behind a source, "--" brings compiler flags too. An executable gets every word.
void split_program_words(Strings words, workspace::Request& request, Strings& arguments) {
  const auto is_source = [](const std::string& word) { return word.ends_with(".cu"); };
  if (words.size() > 1 && words[0] == "--") {
    auto program = words.begin() + 1;
    if (program->starts_with('-')) {
      program = std::ranges::find_if(words, is_source);
    }
    request.flags.assign(words.begin() + 1, program);
    words.erase(words.begin(), program);
  }
  if (words.empty() || words[0] == "--") {
    throw Error("`twinptx run` needs a program").hint("see `twinptx run --help`");
  }
  if (words[0].starts_with('-')) {
    throw Error("twinptx run has no option {}", words[0]).hint("see `twinptx run --help`");
  }
  const auto end = is_source(words[0]) ? std::ranges::find(words, "--") : words.end();
  request.inputs = {words[0]};
  arguments.assign(words.begin() + 1, end);
  if (end != words.end()) {
    request.flags.insert(request.flags.end(), end + 1, words.end());
  }
  if (request.with.size() > 1) {
    throw Error("`twinptx run` takes one variant").hint("`twinptx crosscheck` compares several");
  }
}

// They belong to the program, which would mostly ignore them without a word.
void warn_of_misplaced_options(const Strings& arguments) {
  for (std::size_t at = 0; at + 1 < arguments.size(); ++at) {
    const auto& value = arguments[at + 1];
    if ((arguments[at] == "--with" && (contains(value, "nvcc") || contains(value, "clang"))) ||
        (arguments[at] == "--out" && is_in(before(value, "="), output_formats()))) {
      print_to_log(stderr, fmt::format("twinptx: note: `{} {}` goes to the program; twinptx's own "
                                       "options stand before it\n",
                                       arguments[at], value));
    }
  }
}

}  // namespace

void add_schedule_options(CLI::App& app, pipeline::RunOptions& options) {
  app.add_flag("--no-races", options.no_races, "Skip the emulator's race check, which is slow");
  app.add_option("--seed", options.seed, "Which schedule the emulator follows (default: 0)")
      ->check(CLI::NonNegativeNumber)
      ->option_text("N");
  app.add_option("--schedules", options.flag_schedules,
                 fmt::format("Other schedules for a launch with locks or flags (default: {})",
                             usual_flag_schedules))
      ->check(CLI::Range(0, 1000))
      ->option_text("N");
  app.add_option("--loop-limit", options.loop_limit,
                 "Loop iterations and calls that a warp may take in a launch (default: 100000000)")
      ->check(CLI::PositiveNumber)
      ->option_text("N");
}

void add_run_options(CLI::App& app, pipeline::RunOptions& options) {
  app.add_option("--on", options.on, fmt::format("What runs the kernels (default: {})", options.on))
      ->check(CLI::IsMember({"auto", "gpu", "cpu"}))
      ->option_text("auto|gpu|cpu");
  app.add_option(
         "--code", options.code,
         fmt::format("What the emulator executes (default: {})", name_of(options.usual_code)))
      ->check(CLI::IsMember({"both", "ptx", "sass"}))
      ->option_text("both|ptx|sass");
  add_schedule_options(app, options);
  app.add_option("--replays", options.other_schedules,
                 "Other schedules to try after a race or a mismatch (default: 3)")
      ->check(CLI::Range(0, 1000))
      ->option_text("N");
  auto* const always = app.add_flag_callback(
      "--sanitize", [&options] { options.sanitize = true; },
      "Always look for undefined behaviour (default: after a mismatch or a memory fault)");
  app.add_flag_callback(
         "--no-sanitize", [&options] { options.sanitize = false; },
         "Never build again to look for it")
      ->excludes(always);
}

Action declare_run(CLI::App& app, Invocation& invocation) {
  const auto options = std::make_shared<pipeline::RunOptions>(
      pipeline::RunOptions{.on = "cpu", .usual_code = ExecutedCode::ptx});
  app.prefix_command();
  add_run_options(app, *options);
  add_build_options(app, invocation);
  add_report_options(app, invocation);
  app.get_option("--with")->description("The one variant that builds a source (default: nvcc)");
  invocation.shares_stdout = true;
  return [&app, &invocation, options] {
    split_program_words(app.remaining(), invocation.request, options->arguments);
    warn_of_misplaced_options(options->arguments);
    int program_status = 0;
    const int status =
        run_and_deliver(invocation, Subcommand::run, [&](const Workspace& workspace) {
          auto result = commands::run(*options, workspace);
          program_status = result.program_status;
          return std::move(result.report);
        });
    return status == status_findings && program_status != 0 ? program_status : status;
  };
}

}  // namespace twinptx::cli
