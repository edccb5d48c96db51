// Conversions and tests of generic addresses, and changes to the end of the stack.
#pragma once

#include "emulator/core/address_space.h"
#include "emulator/core/code.h"

namespace twinptx::emulator::semantics {

// Adds `distance` to the 64-bit address in `from`, wrapping.
Operation move_address(Slot to, Slot from, Address distance);
// Sets a predicate if the address lies in the window. The window 0 is global memory.
Operation test_address(Slot predicate, Slot address, Address window);

// All slots have 64 bits, and hold addresses within local memory.
Action stack_allocate(Slot result, Slot size, std::uint64_t alignment);
Action stack_save(Slot result);
Action stack_restore(Slot saved);

// Whether a generic address lies in the shared memory of the lane's own block.
Action test_own_shared_address(Slot predicate, Slot address);
// The same place in the block of another rank. `wide` is for addresses of 64 bits, as below.
Operation map_to_block(Slot result, Slot address, Slot rank, bool wide);
Operation rank_of_address(Slot result, Slot address, bool wide);

}  // namespace twinptx::emulator::semantics
