// Whether two runs have launched the same kernel, whatever each compiler made of its name.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "support/files.h"

namespace twinptx {

enum class KernelMatch : std::uint8_t {
  same,
  // Such as tile<32> and tile<128>, where a build has only its own: that may be all that a flag or
  // a commit has changed.
  namesakes,
  different,
};

// `programs` are the executables that made the launches, or empty if they are not known.
KernelMatch match_kernels(const std::array<std::string, 2>& symbols,
                          const std::array<fs::path, 2>& programs);

// The name, less what differs between compilers and between releases of CUB and Thrust.
std::string kernel_identity(const std::string& symbol);

}  // namespace twinptx
