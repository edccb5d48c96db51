// What the parts of the race detector share. race_detector.h tells how they work together.
#pragma once

#include "emulator/checks/races/happens_before.h"
#include "emulator/checks/races/history.h"
#include "emulator/core/findings.h"
#include "emulator/core/program.h"

namespace twinptx::emulator {

struct RaceState {
  const Program& program;
  const StreamOrder& streams;
  Findings& findings;
  History history;
  LaunchOrder launch;  // of the one that is running
};

// An access by a warp, while it is being checked.
struct CheckedAccess {
  RaceState& state;
  Shadow& shadow;  // of its buffer
  WarpOrder& warp;
  const WarpAccess& where;
  const Site& site;
  const StoredValues* values;  // null unless it is a plain store
  bool is_overtaken = false;   // an asynchronous read of bytes that have changed since its start
};

}  // namespace twinptx::emulator
