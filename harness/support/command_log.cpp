#include "support/command_log.h"

#include <cstdio>

#include "support/process.h"
#include "support/shell_words.h"

namespace twinptx {
namespace {

fs::path& log_folder() {
  static fs::path folder;
  return folder;
}

// One call, so that the lines of several threads stay whole.
void log_line(const std::string& line) {
  static_cast<void>(std::fputs((line + "\n").c_str(), stderr));
}

}  // namespace

void start_command_log() {
  if (!log_folder().empty()) {
    return;
  }
  const TempFolder folder;
  log_folder() = folder.path();
  log_line(fmt::format("# The files that these commands name are kept in {}",
                       quote_command({folder.path()})));
  log_line(
      "# What the cache holds is not made again. Set TWINPTX_CACHE to a new folder to see all.");
}

const fs::path& kept_files_folder() { return log_folder(); }

void log_command(const Command& command) {
  if (log_folder().empty()) {
    return;
  }
  std::string line;
  for (const auto& [name, value] : command.environment) {
    line += fmt::format("{}={} ", name, quote_command({value}));
  }
  line += quote_command(command.arguments);
  if (!command.directory.empty()) {
    line = fmt::format("(cd {} && {})", quote_command({command.directory}), line);
  }
  log_line(line);
}

}  // namespace twinptx
