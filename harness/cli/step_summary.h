// The file that GitHub Actions shows as a step's summary. Every command of the step adds to it.
#pragma once

#include <string_view>

#include "support/files.h"

namespace twinptx::cli {

// Whether it is the file that GITHUB_STEP_SUMMARY names.
bool is_step_summary(const fs::path& path);

// How many bytes of text can still be added.
std::size_t room_in_step_summary(const fs::path& path);

// Text that does not fit is left out with a warning, since GitHub would drop the whole summary.
void append_to_step_summary(const fs::path& path, std::string_view text);

}  // namespace twinptx::cli
