// Starting other programs, always from an argument list and never through a shell.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx {

struct Command {
  Strings arguments;                               // the program first: a path, or a name on PATH
  fs::path directory;                              // empty for our own
  std::map<std::string, std::string> environment;  // on top of our own
  std::chrono::seconds timeout{0};                 // 0 for none
  bool inherit_streams = false;                    // otherwise no input, and output is captured
};

struct Outcome {
  int status = 0;  // 128 + signal if it was killed
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
};

// Runs to the end. Throws if the program cannot start, or after Ctrl-C; no child outlives the call.
Outcome run_process(const Command& command);
// Like run_process, and a status other than 0 throws process_error.
Outcome run_checked(const Command& command);
// Shows the command and the tool's own words.
Error process_error(const Command& command, const Outcome& outcome);
// "exited with status 3", "was killed by signal 9 (Killed)", "ran out of time".
std::string describe_ending(const Outcome& outcome);

// The value of an environment variable, empty if it is unset.
std::string environment_value(const char* name);
std::vector<fs::path> path_folders();
std::optional<fs::path> find_program(const std::string& name, const std::vector<fs::path>& folders);

}  // namespace twinptx
