// Rewrites of PTX text that touch only its line information. A debug build (-G) keeps its own, and
// its files are named as in UserLines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/kernel.h"

namespace twinptx::ptx {

// ".target sm_90, debug"
bool is_debug_build(std::string_view text);

// The text that the compiler would have written without line information. This is what gets
// measured, because ptxas schedules differently around clang's $L__tmp labels.
std::string without_line_info(std::string_view text);

struct UserLines {
  std::string text;                // its .file directives name each file by its index in `files`
  std::vector<std::string> files;  // kept apart, since ptxas rejects a path that is not ASCII
};

// The same code with every .loc moved to its innermost line in the user's code.
UserLines with_user_lines(const Module& module, const SystemFolders& folders);

// The module's DWARF as input for the GNU assembler, with every address as 0.
std::string debug_assembly(const Module& module);

}  // namespace twinptx::ptx
