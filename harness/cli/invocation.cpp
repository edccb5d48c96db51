#include "cli/invocation.h"

#include <algorithm>

#include "cli/outputs.h"
#include "cli/terminal.h"
#include "pipeline/reading_aids.h"
#include "support/error.h"

namespace twinptx::cli {
namespace {

int status_of(const Report& report) {
  if (!report.failures.empty()) {
    return status_failed;
  }
  if (std::ranges::count(report.findings, Severity::error, &Finding::severity) > 0) {
    return status_findings;
  }
  return status_clean;
}

bool is_only_failures(const Report& report) {
  return !report.failures.empty() && report.kernels.empty() && report.diffs.empty() &&
         report.cases.empty() && report.launches.empty() && report.timings.empty() &&
         report.findings.empty();
}

}  // namespace

CLI::Option* add_repeatable(CLI::App& app, const std::string& name, Strings& values,
                            const std::string& value_name, const std::string& help) {
  // CLI11 2.1 would split "[a,b]" into a list if it filled the vector itself.
  return app
      .add_option_function<std::string>(
          name, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->option_text(value_name);
}

void add_build_options(CLI::App& app, Invocation& invocation) {
  auto& request = invocation.request;
  add_repeatable(app, "--with", request.with, "[NAME=]COMPILER",
                 "A variant, such as nvcc-12.6, clang-22 or a path (default: nvcc and clang)");
  add_repeatable(app, "--flags", request.variant_flags, "NAME=FLAGS", "Flags for one variant");
  add_repeatable(app, "--arch", request.archs, "ARCH",
                 "An architecture (default: the input's own, or sm_90)");
  app.add_option("-j,--jobs", request.jobs, "Tools to run at once (default: one a processor)")
      ->check(CLI::Range(1, 4096))
      ->option_text("N");
  app.add_option("--config", request.config, "Instead of the nearest twinptx.toml")
      ->option_text("FILE");
  app.add_option("--timeout", request.timeout_seconds,
                 "Limit for each tool or program; 0 for none (default: 1800)")
      ->check(CLI::Range(0, 1'000'000))
      ->option_text("SECONDS");
}

void add_shared_options(CLI::App& app, Invocation& invocation) {
  auto& request = invocation.request;
  app.add_option("INPUT", request.inputs,
                 "Sources, folders, a compile database or its folder, or ready-made device code")
      ->option_text("...");
  add_build_options(app, invocation);
  add_repeatable(app, "--kernel", request.kernels, "GLOB", "Only kernels whose names match");
  add_report_options(app, invocation);
}

void add_base_option(CLI::App& app, Invocation& invocation) {
  app.add_option("--base", invocation.request.base,
                 "Also build this git revision, and compare the working tree with it")
      ->option_text("REVISION");
}

void add_report_options(CLI::App& app, Invocation& invocation) {
  app.add_flag("--all", invocation.request.all, "Also show what is the same, and every note");
  add_repeatable(app, "--out", invocation.outputs, "FORMAT=PATH",
                 fmt::format("Also write the report as {}; - is the standard output",
                             join(output_formats(), ", ")));
}

bool is_path_with_dash(const std::string& word) {
  return word.size() > 2 && word[0] == '-' && word[1] != '-' && (is_file(word) || is_folder(word));
}

int run_and_deliver(Invocation& invocation, Subcommand command,
                    const std::function<Report(const Workspace&)>& work) {
  auto outputs = parse_outputs(invocation.outputs);
  Report report{.command = command};
  try {
    ProgressLine progress;
    if (!invocation.shares_stdout) {
      invocation.request.progress = [&](auto... step) { progress.show(step...); };
    }
    auto workspace = open_workspace(invocation.request);
    // Saved reports are whole as they are, and the config's outputs may be the very files read.
    const bool is_new = command != Subcommand::report;
    auto configured = checked_outputs(workspace.config.outputs);
    if (outputs.empty() && is_new && command != Subcommand::fix) {
      outputs = std::move(configured);
    }
    workspace.request.listings |= shows_listings(outputs) && !workspace.request.facts_only;
    report = work(workspace);
    if (is_new) {
      pipeline::add_reading_aids(report, workspace.request);
    }
    workspace.runner->cache().trim();
  } catch (const Error& error) {
    report.failures.push_back({.message = error.what(), .hint = error.hint()});
  } catch (const std::bad_alloc&) {
    report.failures.push_back({.message = "out of memory", .hint = "try a smaller -j"});
  } catch (const std::system_error& error) {
    report.failures.push_back({.message = error.what()});
  }
  auto view = invocation.view;
  view.all = invocation.request.all;
  auto* const stream = invocation.shares_stdout || invocation.prints_patch ? stderr : stdout;
  view.colour = uses_colour(stream);
  view.width = terminal_width().value_or(view.width);
  // The files come first, so that they are written even if a reader of the text has gone.
  const bool took_stdout = write_outputs(outputs, report);
  if (invocation.prints_patch && !took_stdout) {
    print(stdout, report.patch);
  }
  const bool is_quiet = invocation.shares_stdout && !view.all && report.findings.empty() &&
                        report.not_checked.empty();
  if (!took_stdout && !is_quiet && !is_only_failures(report)) {
    print_to_log(stream, report::to_text(report, view));
  }
  print_to_log(stderr, report::failures_text(report.failures, uses_colour(stderr)));
  annotate(took_stdout ? stderr : stream, report);
  return status_of(report);
}

}  // namespace twinptx::cli
