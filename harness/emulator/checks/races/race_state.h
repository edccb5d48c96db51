// What the parts of the race detector share. race_detector.h tells how they work together.
#pragma once

#include "emulator/checks/races/block_lifetime.h"
#include "emulator/checks/races/flag_log.h"
#include "emulator/checks/races/history.h"
#include "emulator/core/findings.h"
#include "emulator/core/program.h"
#include "model/findings/races.h"

namespace twinptx::emulator {

// Whether a flag or a lock has to do with two instructions. That is costly to tell, so only their
// first few meetings are looked at.
struct FlagInquiry {
  unsigned tries = 0;
  bool is_confirmed = false;
};

struct RaceState {
  const Settings& settings;
  const Program& program;
  const StreamOrder& streams;
  Findings& findings;
  History history;
  // Of the launch that is running.
  LaunchOrder launch;
  FlagLog flags;
  AsyncAgents agents;
  ProxyFences proxy_fences;
  BlockLifetimes lifetimes;
  std::map<std::tuple<const Site*, const Site*, findings::RaceScope>, FlagInquiry> inquiries;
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
  const AtomicOutcome* outcome = nullptr;  // of an atomic, which has been made already
};

}  // namespace twinptx::emulator
