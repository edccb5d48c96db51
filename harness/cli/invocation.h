// The options that commands share, and what becomes of a command's report.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <string>

#include "cli/command_line.h"
#include "model/report.h"
#include "report/terminal/terminal.h"
#include "workspace/workspace.h"

namespace twinptx::cli {

using workspace::Workspace;

struct Invocation {
  workspace::Request request;
  Strings outputs;  // "FORMAT=PATH"
  report::View view;
  // The standard output is a program's. The report goes to stderr, and only if it has news.
  bool shares_stdout = false;
  // The standard output is the patch alone, and the report goes to stderr.
  bool prints_patch = false;
};

// An option that takes exactly one value, and may be repeated.
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, Strings& values,
                            const std::string& value_name, const std::string& help);

// --with, --flags, --arch, -j, --config and --timeout.
void add_build_options(CLI::App& app, Invocation& invocation);

// --all and --out.
void add_report_options(CLI::App& app, Invocation& invocation);
void add_base_option(CLI::App& app, Invocation& invocation);

// The inputs, --kernel, and the build and report options.
void add_shared_options(CLI::App& app, Invocation& invocation);

// "--" cannot end the options, so a file whose name starts with a dash is told by existing.
bool is_path_with_dash(const std::string& word);

// Opens a workspace, runs `work` under a progress line, then prints and writes its report. Whatever
// stops `work` is a failure in the report, so that no older report stays in its place. Returns the
// exit status.
int run_and_deliver(Invocation& invocation, Subcommand command,
                    const std::function<Report(const Workspace&)>& work);

}  // namespace twinptx::cli
