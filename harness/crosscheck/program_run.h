// Starting a CUDA program with twinptx's libraries inside it. It is always a process of its own, so
// nothing that it does can take twinptx down.
#pragma once

#include "model/report.h"
#include "results/journal.h"
#include "support/process.h"

namespace twinptx {

struct Program {
  fs::path path;
  std::string name;  // what messages call it
  std::string variant;
  bool ignores_managed = false;        // its compiler took __managed__ variables for plain ones
  bool contracts = true;               // its ptxas fused multiplications with additions
  Strings dropped_flags;               // its compiler has nothing like them
  std::optional<CodeToolPaths> tools;  // with its own ptxas first, if that is known
};

struct LaunchOptions {
  Strings arguments;
  std::chrono::seconds timeout{0};  // for each process; 0 for none
  bool emulated = false;
  Orders orders;
  int other_schedules = 3;  // how many are tried to see whether a result depends on the schedule
  std::map<std::string, std::string> environment;
  bool inherit_streams = false;
};

struct ProgramRun {
  Outcome outcome;
  Journal journal;
  fs::path folder;  // of the journal and the trace
  int orphans = 0;  // processes that were still running when the program ended
};

// `folder` must be empty or absent. Throws if the program cannot be emulated or traced as asked.
ProgramRun run_program(const Program& program, const fs::path& folder,
                       const LaunchOptions& options);

// How the process ended, where it crashed, and the last lines that it printed.
std::string last_words(const ProgramRun& run, const LaunchOptions& options);
// What the emulator or the tracer could not do, if that ended the run.
std::optional<Failure> unsupported_part(const Program& program, const ProgramRun& run,
                                        const LaunchOptions& options);
// Work that the program left undone, though its status need not show it.
std::optional<Failure> unfinished_part(const Program& program, const ProgramRun& run);
// Adds what running programs can put into a report.
void append_report(Report& report, const Report& more);
// Adds the emulator's findings, and the launches that it refused.
void report_journal(const Program& program, const Journal& journal, Report& report);

}  // namespace twinptx
