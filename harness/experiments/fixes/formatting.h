// Makes the text of edited files, with the new lines in the project's own format.
#pragma once

#include "experiments/fixes/project.h"

namespace twinptx::experiments {

// The nearest .clang-format above the file, if there is one.
std::optional<fs::path> style_file_of(const fs::path& file);
// The first that can read the style, as an older one refuses newer keys.
std::optional<fs::path> find_clang_format(const fs::path& style, const Workspace& workspace);

// Only the files that have edits. Where there is a style, clang-format lays out the lines that are
// new; what it would do to any other line is left undone.
Texts edited_texts(const Texts& texts, const rewrites::Edits& edits, const Workspace& workspace);

}  // namespace twinptx::experiments
