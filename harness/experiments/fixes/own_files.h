// Which of the project's files may be edited, and how they are written.
#pragma once

#include "experiments/fixes/project.h"

namespace twinptx::experiments {

// Reads on from the file's name: "is generated". Empty if it may be edited.
std::string why_untouchable(const fs::path& file, std::string_view text);

// Throws, and writes nothing, if a file of the project is no longer as it was read.
void write_edited_files(const Project& project, const Texts& edited);

}  // namespace twinptx::experiments
