// Each command adds itself to the program, and returns what runs once the arguments are parsed.
#pragma once

#include <functional>

#include "cli/invocation.h"
#include "pipeline/programs/launch.h"

namespace twinptx::cli {

using Action = std::function<int()>;

Action declare_compare(CLI::App& app, Invocation& invocation);
Action declare_diff(CLI::App& app, Invocation& invocation);
Action declare_check(CLI::App& app, Invocation& invocation);
Action declare_crosscheck(CLI::App& app, Invocation& invocation);
Action declare_profile(CLI::App& app, Invocation& invocation);
Action declare_fix(CLI::App& app, Invocation& invocation);
Action declare_reduce(CLI::App& app, Invocation& invocation);
Action declare_bench(CLI::App& app, Invocation& invocation);
Action declare_init(CLI::App& app, Invocation& invocation);
Action declare_run(CLI::App& app, Invocation& invocation);
Action declare_report(CLI::App& app, Invocation& invocation);
Action declare_explain(CLI::App& app, Invocation& invocation);
Action declare_doctor(CLI::App& app, Invocation& invocation);
Action declare_cc(CLI::App& app, Invocation& invocation);

// --on, and the emulator's options.
void add_run_options(CLI::App& app, pipeline::RunOptions& options);

// Those of them that say how a launch is run.
void add_schedule_options(CLI::App& app, pipeline::RunOptions& options);

void add_invent_option(CLI::App& app, std::string& choice);

// For scripts/compare, and not listed by --help. Returns the exit status.
int run_runnable(const Strings& words);

}  // namespace twinptx::cli
