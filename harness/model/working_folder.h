// A program that twinptx builds for one run names its sources from the working folder, so that the
// cache can serve it in another checkout. Whoever reads its line information puts the folder back.
#pragma once

#include <string>
#include <string_view>

#include "support/files.h"
#include "support/text.h"

namespace twinptx {

// A relative path would not do: nvcc makes it absolute in line information.
inline constexpr std::string_view working_folder_link = "/proc/self/cwd";

inline std::string with_working_folder(std::string_view text, const fs::path& folder) {
  return replace_all(text, fmt::format("{}/", working_folder_link), (folder / "").native());
}

}  // namespace twinptx
