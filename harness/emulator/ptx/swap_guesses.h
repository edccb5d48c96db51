// A plain read that guesses the expected value of a compare-and-swap may be stale, since the swap
// checks it. That holds only as long as nothing else relies on the guess.
#pragma once

#include "model/control_flow.h"
#include "ptx/module.h"

namespace twinptx::emulator {

// `swap` is the index of an atom.cas, and `is_tested` says whether its result can decide anything.
// True if a store's address or value follows from the guess even where the swap fails. A swap that
// is tried again has no such store: it is taken to succeed in the end.
bool stores_unchecked_guess(const ptx::Function& function, const ControlFlow& flow,
                            std::size_t swap, bool is_tested);

}  // namespace twinptx::emulator
