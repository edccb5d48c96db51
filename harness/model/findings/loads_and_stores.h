// The findings of narrow-access, generic-address and lost-readonly: memory is reached the slow way.
#pragma once

#include <string>
#include <vector>

#include "model/access.h"
#include "model/finding_values.h"

namespace twinptx::findings {

struct NarrowAccess {
  Access access;  // of global or shared memory
  int possible_bits = 0;
  std::string rival;  // the variant that has the wider access; empty if adjacent ones could merge
};

// Those of one source line.
struct NarrowAccesses {
  std::vector<NarrowAccess> kinds;
};

struct GenericAccesses {
  std::vector<std::string> pointers;  // the candidates, if the source was read
};

struct LostReadonlyLoads {
  std::vector<std::string> pointers;
  std::string rival;
};

Sentences describe(const NarrowAccesses& accesses);
Sentences describe(const GenericAccesses& accesses);
Sentences describe(const LostReadonlyLoads& loads);

}  // namespace twinptx::findings
