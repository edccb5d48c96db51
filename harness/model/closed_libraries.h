// NVIDIA's closed libraries, whose kernels are never disassembled or emulated: see docs/sass.md.
#pragma once

#include <algorithm>
#include <string_view>

namespace twinptx {

// `file` is a name with no folder.
inline bool is_closed_library_name(std::string_view file) {
  constexpr std::string_view names[] = {"libcublas",   "libcudadevrt", "libcudnn",    "libcudss",
                                        "libcufft",    "libcurand",    "libcusolver", "libcusparse",
                                        "libcutensor", "libnpp",       "libnvinfer",  "libnvjpeg"};
  return std::ranges::any_of(names, [&](std::string_view name) { return file.starts_with(name); });
}

}  // namespace twinptx
