// How one fact of a kernel differs from its golden.
#pragma once

#include <string>
#include <vector>

#include "model/facts.h"

namespace twinptx {

struct FactChange {
  Fact fact;
  Figure before;
  Figure after;
};

// "frame_bytes 0 to 192, stack_bytes 0 to unknown"
std::string changes_text(const std::vector<FactChange>& changes);

}  // namespace twinptx
