// Compares one access with the cells of a shadow, and enters it there.
#pragma once

#include "emulator/checks/races/race_state.h"

namespace twinptx::emulator {

// `time` is when the access was made. It is compared with the planes in `conflicts`, and entered
// only if `records`. The shadow's cells must be no wider than the access.
void check_cells(const CheckedAccess& access, Time time, PlaneSet conflicts, bool records);

}  // namespace twinptx::emulator
