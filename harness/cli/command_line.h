// The table of commands, and the parsing of arguments.
#pragma once

#include "support/text.h"

namespace twinptx::cli {

inline constexpr int status_clean = 0;
inline constexpr int status_findings = 1;
inline constexpr int status_failed = 2;

// Takes the arguments without the program's name. Returns the exit status.
int run_command_line(const Strings& arguments);

}  // namespace twinptx::cli
