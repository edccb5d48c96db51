// For -v: each command that is run, on the standard error stream, as a shell would take it.
#pragma once

#include "support/files.h"

namespace twinptx {

struct Command;

// Call it before any thread starts. From here on temporary folders are kept, since the commands
// name files in them.
void start_command_log();

// Holds those folders. Empty unless the log has started.
const fs::path& kept_files_folder();

// Does nothing unless the log has started.
void log_command(const Command& command);

}  // namespace twinptx
