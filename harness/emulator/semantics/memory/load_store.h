// Plain loads and stores, of scalars and vectors.
#pragma once

#include <array>

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator::semantics {

// The registers of a load or store. A 128-bit one counts as two elements of 64 bits.
struct AccessRegisters {
  std::array<Slot, 8> slots{};
  unsigned count = 0;
  unsigned bytes = 0;  // of one: 1, 2, 4 or 8
  bool is_signed = false;
};

Action load_action(const AddressOperand& pointer, const AccessRegisters& registers,
                   const Site& site);
Action store_action(const AddressOperand& pointer, const AccessRegisters& registers,
                    const Site& site);

}  // namespace twinptx::emulator::semantics
