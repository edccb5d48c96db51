// Finds where the SASS and the PTX of a launch part, by running both again and watching their
// stores.
#pragma once

#include "emulator/assembler/inquiry.h"

namespace twinptx::emulator::assembler {

// Fills in the store and the two listings, and gives the store's site, by preference the PTX's.
const Site* find_first_store(const EndedLaunch& launch, const LoadedKernel& sass,
                             const Words& differing, findings::AssemblerMismatch& mismatch);

// Empty for null.
std::vector<std::string> excerpt_of(const Site* site);

}  // namespace twinptx::emulator::assembler
