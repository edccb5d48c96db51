// Where a kernel first uses what its parameters point to. It goes by the tokens of one file.
#pragma once

#include <optional>

#include "source/source_file.h"

namespace twinptx::source {

struct KernelParameter {
  std::string name;  // empty if it has none
  bool is_pointer = false;
  bool is_reference = false;
  // The line of the first statement that names it, or a pointer that was derived from it, other
  // than to derive one.
  std::optional<int> first_use;
};

// Of the kernel that a compiler places on this line. Empty if its head cannot be seen.
std::vector<KernelParameter> kernel_parameters(const SourceFile& file, int line);

}  // namespace twinptx::source
