// Random floating-point expressions in CUDA C++, to see what a compiler and ptxas fuse.
#pragma once

#include "hardware/probe.h"

namespace twinptx::hardware {

struct Expressions {
  std::string source;  // a kernel for each probe
  std::vector<Probe> probes;
};

// 1,000 of them, a quarter in double precision.
Expressions random_expressions(std::uint64_t seed);

}  // namespace twinptx::hardware
