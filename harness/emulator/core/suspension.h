// Lets an action put its lanes to sleep. They run the whole micro-op again when they are woken, so
// it must not have done anything that cannot be done twice.
#pragma once

#include <algorithm>

#include "emulator/core/execution.h"

namespace twinptx::emulator {

inline void suspend(Warp& warp, Suspension reason) {
  warp.suspension = reason;
  warp.preempted = true;  // the interpreter looks at nothing else after an action
}

// Returns the lanes that were suspended for that reason.
inline Mask wake(Warp& warp, Suspension reason) {
  Mask woken = 0;
  for (auto& group : warp.groups) {
    if (group.suspension == reason) {
      group.state = LaneGroup::State::ready;
      group.suspension = Suspension::none;
      woken |= group.lanes;
    }
  }
  return woken;
}

inline bool has_suspended_lanes(const Warp& warp) {
  return std::ranges::any_of(warp.groups, [](const LaneGroup& group) {
    return group.state == LaneGroup::State::suspended;
  });
}

}  // namespace twinptx::emulator
