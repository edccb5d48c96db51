// Faults that only a graph can have.
#pragma once

#include <cstdint>

#include "model/findings/emulation.h"

namespace twinptx::findings {

// A copy or fill node whose memory is not allocated when its turn comes.
struct FreedGraphOperand {
  bool is_fill = false;
  bool writes = false;

  bool operator==(const FreedGraphOperand&) const = default;
};
Sentences describe(const FreedGraphOperand& use);
// With its sentences.
Finding finding_of(const FreedGraphOperand& use);

// cudaGraphSetConditional with a handle that the running graph does not have.
struct UnknownCondition {
  GpuThread thread;
  std::uint64_t handle = 0;
};
Sentences describe(const UnknownCondition& call);

}  // namespace twinptx::findings
