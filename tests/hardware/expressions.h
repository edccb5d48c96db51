// Probes in CUDA C++, whose PTX comes from each compiler and is kept in the recording.
#pragma once

#include "hardware/probe.h"

namespace twinptx::hardware {

// 1,000 floating-point expressions, a quarter in double precision, to see what gets fused.
std::vector<Probe> random_expressions(std::uint64_t seed);
// The calls that probes/library.calls lists.
std::vector<Probe> library_calls(std::string_view text);

// A kernel for each probe, whose text is statements that set out[0].value from a, b, c and so on.
std::string cuda_source(const std::vector<Probe>& probes);

}  // namespace twinptx::hardware
