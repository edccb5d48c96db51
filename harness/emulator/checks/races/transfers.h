// Races of copies, fills and stream-ordered frees with the work of other streams.
//
// A transfer is one range of a buffer, so it is kept in a list and not in the shadow's cells.
#pragma once

#include "emulator/checks/races/race_state.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

// The transfer is the work that began last. Compares it with earlier ones and with kernels.
void check_transfer(RaceState& state, const Transfer& transfer);

// Compares a kernel's access to global memory with the transfers that its launch may overlap.
void check_against_transfers(const CheckedAccess& access);

}  // namespace twinptx::emulator
