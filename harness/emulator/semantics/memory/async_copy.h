// Starts a copy from global to shared memory, which the core completes when the warp waits for it.
#pragma once

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator::semantics {

struct CopyOperands {
  AddressOperand to;
  AddressOperand from;
  const Site* store = nullptr;
  const Site* load = nullptr;
  const Site* load_byte = nullptr;  // for a source that ends early
  Slot size = 0;                    // the bytes to read; the rest become zeros
  Slot ignore = 0;                  // a predicate: read none
};

Action copy_action(const CopyOperands& operands);

}  // namespace twinptx::emulator::semantics
