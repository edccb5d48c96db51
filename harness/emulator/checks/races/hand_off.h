// Finds the flag or lock that was meant to order two accesses, and what it lacks.
//
// The earlier thread has set a flag after its access, and the later one has read that flag before
// its own. On either side, another thread of the block may have done so, across a barrier.
#pragma once

#include "emulator/checks/races/race_state.h"
#include "model/findings/races.h"

namespace twinptx::emulator {

struct IntendedOrder {
  findings::RaceReason reason = findings::RaceReason::faulty_hand_off;
  findings::HandOff hand_off;
  // The later thread has waited for that very flag, and what it then accesses is no flag itself.
  bool is_awaited = false;
};

// For one lane against an access of its launch that it is not ordered with. Nothing if no flag or
// lock has to do with them.
std::optional<IntendedOrder> intended_order(const CheckedAccess& access, unsigned lane,
                                            const ThreadTime& earlier, const Site& earlier_site);

}  // namespace twinptx::emulator
