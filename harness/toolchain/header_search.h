// What else than the files that a compile read could change its result. A depfile lists only the
// headers that were found, so the names that were sought are taken from those files' text.
#pragma once

#include <vector>

#include "toolchain/compile.h"

namespace twinptx::toolchain {

struct HeaderSearch {
  // The files themselves, and each place where a new one would hide a header or satisfy
  // __has_include. A missing folder stands for all that could be in it.
  std::vector<fs::path> places;
  // The user's code depends on more than these: it has __DATE__ or its kin, or it probes for a
  // header that a macro names.
  bool is_open_ended = false;
};

// The include folders that come before the compiler's own.
std::vector<fs::path> early_folders(const Job& job);

HeaderSearch retrace_header_search(const std::vector<fs::path>& files, const Job& job);

}  // namespace twinptx::toolchain
