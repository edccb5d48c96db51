#include "cli/step_summary.h"

#include <algorithm>
#include <fstream>

#include "cli/terminal.h"
#include "support/descriptor.h"
#include "support/process.h"

namespace twinptx::cli {
namespace {

constexpr std::size_t step_summary_bytes = 1 << 20;
// An empty line ends whatever block the earlier text ends in, even if its last line is open.
constexpr std::string_view summary_separator = "\n\n";

std::size_t bytes_in(const fs::path& path) { return is_file(path) ? fs::file_size(path) : 0; }

}  // namespace

bool is_step_summary(const fs::path& path) {
  const auto summary = environment_value("GITHUB_STEP_SUMMARY");
  return !summary.empty() && real_path(summary) == real_path(path);
}

std::size_t room_in_step_summary(const fs::path& path) {
  const auto used = bytes_in(path) + summary_separator.size();
  return step_summary_bytes - std::min(used, step_summary_bytes);
}

void append_to_step_summary(const fs::path& path, std::string_view text) {
  if (text.size() > room_in_step_summary(path)) {
    print(stderr, "twinptx: warning: the report is left out of the step summary, which is full\n");
    return;
  }
  const auto separator = bytes_in(path) == 0 ? "" : summary_separator;
  fs::create_directories(real_path(path).parent_path());
  std::ofstream file(path, std::ios::app | std::ios::binary);
  // In one write, as commands may run side by side.
  file << fmt::format("{}{}", separator, text) << std::flush;
  if (!file) {
    throw Error("cannot write {}: {}", path, errno_text());
  }
}

}  // namespace twinptx::cli
