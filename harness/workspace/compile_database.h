// Reads compile_commands.json: a list of {directory, file, and command or arguments}.
#pragma once

#include <string_view>
#include <vector>

#include "workspace/unit.h"

namespace twinptx::workspace {

struct CompileDatabase {
  std::vector<Unit> units;
  std::vector<fs::path> wrapped;  // C++ files that a wrapper of nvcc may compile as CUDA
};

// The entries that compile CUDA. An entry that repeats a file with the same flags is left out.
// `file` is absolute, and is what a relative directory starts from.
CompileDatabase parse_compile_database(std::string_view text, const fs::path& file);

}  // namespace twinptx::workspace
