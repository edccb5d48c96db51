// Everything in a Device that outlasts a launch.
#pragma once

#include "emulator/checks/races/history.h"
#include "emulator/core/findings.h"
#include "emulator/core/memory.h"
#include "emulator/core/stream_order.h"
#include "emulator/ptx/program.h"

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
