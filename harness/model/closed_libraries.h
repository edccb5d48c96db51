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

// A device link puts libcudadevrt into the program's own cubin. This is in the name of each of its
// kernels, and of all else that is internal to it.
inline bool names_device_runtime(std::string_view text) {
  return text.find("_cuda_device_runtime_cu_") != std::string_view::npos;
}

}  // namespace twinptx
