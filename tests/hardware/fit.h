// Recovers the tables of the special function unit from the results of instructions.
#pragma once

#include <functional>

#include "hardware/sweep.h"

namespace twinptx::hardware {

using RunSweep = std::function<Digests(const Form&, const Sweep&)>;

// The text of emulator/semantics/interpolation_tables.h. Throws unless the tables give every result
// that they were fitted to.
std::string fit_tables(const RunSweep& run, std::string_view origin);

}  // namespace twinptx::hardware
