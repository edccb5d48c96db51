// What else than the files that a compile read could change its result. A depfile lists only the
// headers that were found, so the names that were sought are taken from those files' text, and the
// folders from the preprocessor's own list.
#pragma once

#include <array>
#include <vector>

#include "toolchain/compile.h"

namespace twinptx::toolchain {

// What GCC's and clang's preprocessors print for -v.
struct SearchList {
  std::vector<fs::path> folders;  // in the order of the search
  std::vector<fs::path> missing;  // would be searched if they existed
};

// Removes those lines from a compiler's messages.
SearchList take_search_list(std::string& messages);

inline constexpr std::array include_path_variables{"CPATH", "CPLUS_INCLUDE_PATH"};
std::vector<fs::path> folders_in_variable(const char* variable);

// The include folders that the job and those variables name.
std::vector<fs::path> early_folders(const Job& job);

// A product without parts. It depends on `files`, and on each place where a new one would hide a
// header or satisfy __has_include; a missing folder stands for all that could be in it. `list` may
// be empty.
Product retrace_header_search(const std::vector<fs::path>& files, const SearchList& list,
                              const Job& job, const Roots& roots);

}  // namespace twinptx::toolchain
