// Races of copies, fills and stream-ordered frees with the work of other streams.
//
// A transfer is one range of a buffer, so it is kept in a log and not in the shadow's cells.
#pragma once

#include "emulator/checks/races/race_state.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

// The transfer is the work that began last. Compares it with earlier ones and with kernels.
void check_transfer(RaceState& state, const Transfer& transfer);

// The two slow parts of the next.
[[gnu::noinline]] void note_first_access(const RaceState& state, Shadow& shadow);
[[gnu::noinline]] void check_concurrent_transfers(const CheckedAccess& access);

// Compares a kernel's access to global memory with the transfers that its launch may overlap.
inline void check_against_transfers(const CheckedAccess& access) {
  if (access.shadow.launch != access.state.history.current().work.number) {
    note_first_access(access.state, access.shadow);
  }
  if (access.shadow.may_meet_transfer) {
    check_concurrent_transfers(access);
  }
}

}  // namespace twinptx::emulator
