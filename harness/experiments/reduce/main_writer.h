// Writes a fixed launch as a `main` that prints the value which goes wrong.
#pragma once

#include "launches/fixed_launch.h"

namespace twinptx::experiments::reduce {

// It needs <cstdio>. `replayed` has the good variant, and then the bad one. Throws if C++ cannot
// name the kernel.
std::string main_text(const std::string& symbol, const launches::FixedLaunch& launch,
                      const launches::Replayed& replayed);

// What that prints for a value.
std::string printed_text(std::uint64_t bits);

}  // namespace twinptx::experiments::reduce
