// Generic addresses. Each state space is a window of them, which device.h lists.
#pragma once

#include "emulator/device.h"

namespace twinptx::emulator {

// The bytes of each block's shared memory that CUDA keeps for itself, and those that 13.0 uses.
inline constexpr std::uint32_t reserved_shared_capacity = 1024;
inline constexpr std::uint32_t reserved_shared_in_use = 0x120;

// For the four windows that 32-bit addresses reach.
inline bool in_window(Address address, Address window) { return (address - window) >> 32 == 0; }

// Each parameter of a kernel lies in the middle of a slot of its own, so that an index which leaves
// it reaches no other. None is larger than half a slot.
inline constexpr Address parameter_slot_bytes = 1 << 16;

inline Address parameter_address(std::size_t index) {
  return parameter_window + index * parameter_slot_bytes + parameter_slot_bytes / 2;
}

// Machine code reads its parameters and constants from numbered banks, which lie above the
// `__constant__` variables.
inline constexpr Address first_bank = constant_window + (Address{3} << 30);
inline constexpr Address bank_slot_bytes = 1 << 20;

inline Address bank_address(std::size_t bank) { return first_bank + bank * bank_slot_bytes; }

// A generic address as its own state space sees it.
inline Address address_in_space(Address generic) {
  if (generic >= shared_window && generic < function_window) {
    return generic & 0xffff'ffff;
  }
  return generic;
}

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace twinptx::emulator
