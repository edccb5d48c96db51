// Findings about the calls that a program makes to the CUDA runtime.
#pragma once

#include <cstdint>

#include "model/finding_values.h"

namespace twinptx::findings {

// A copy or fill that was refused because it would leave its allocation.
struct RefusedOverrun {
  unsigned __int128 bytes = 0;  // from its first byte to its last; rows times pitch can be huge
  std::uint64_t offset = 0;
  std::uint64_t allocation_bytes = 0;

  bool operator==(const RefusedOverrun&) const = default;
};
Sentences describe(const RefusedOverrun& overrun);

}  // namespace twinptx::findings
