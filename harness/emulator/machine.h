// Everything in a Device that outlasts a launch.
#pragma once

#include "emulator/findings.h"
#include "emulator/memory.h"
#include "emulator/program.h"
#include "emulator/races/history.h"
#include "emulator/stream_order.h"

namespace twinptx::emulator {

struct Machine {
  explicit Machine(Settings chosen) : settings(std::move(chosen)) {}

  Settings settings;
  Findings findings;
  StreamOrder streams;
  History history{settings, streams};
  Memory memory{settings};
  Program program{settings, memory};
  std::uint64_t nanoseconds = 0;  // passes only when a kernel sleeps or looks at a clock
  std::uint64_t launches = 0;
  Buffer* grid_workspace = nullptr;
};

}  // namespace twinptx::emulator
