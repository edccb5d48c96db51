// A computation on registers alone. The core runs it without knowing what it computes.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/core/rows.h"

namespace twinptx::emulator {

// A register-to-register instruction, bound to its slots.
struct Operation {
  // Changes only the lanes in `mask`, which is never empty and already includes the guard. A
  // destination may be a source too. Never throws or traps, whatever any lane holds.
  void (*run)(const Operation& operation, Word* frame, Mask mask) = nullptr;
  std::array<Slot, 6> slots{};  // in an order that is private to `run`
  const Slot* list = nullptr;   // in Code::slot_lists, where six are too few
  std::uint64_t detail = 0;     // modifiers and selectors, private to `run`
  bool approximate = false;     // the GPU's bits may differ, as for `.approx` and `div.full`
  bool warp_wide = false;       // mma, movmatrix: runs once all 32 lanes have arrived
};

}  // namespace twinptx::emulator
