// A launch as a TWINPTX_CASE.
//
// Its shape, its arguments, and the integers and pointers in its memory are those of the launch.
// Floats are drawn anew from the same range, so that the case stays short.
#pragma once

#include "launches/search/trial.h"

namespace twinptx::launches {

// `number` tells the cases of one kernel apart, from 1. Throws Error if it cannot be written.
std::string case_text(const SearchSpace& space, const Trial& trial, const LaunchReport& report,
                      std::size_t number);

}  // namespace twinptx::launches
