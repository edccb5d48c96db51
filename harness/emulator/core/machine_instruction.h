// What a counter needs to know of one instruction of machine code. The front end fills it in, so
// that no listener has to know an opcode.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/counts.h"

namespace twinptx::emulator {

// The registers of all files, numbered through.
inline constexpr std::size_t machine_registers = 544;
using MachineRegister = std::uint16_t;

enum class InstructionKind : std::uint8_t {
  plain,
  branch,
  constant_load,
  load,
  store,
  matrix_move,
  texture,  // a fetch, or an access to a surface
  async_copy,
  bypassing_copy,  // past L1
  count_of_lanes,  // an atomic that adds all lanes of one address at once
  integer_atomic,
  float_atomic,
  swap,  // a compare-and-swap, like the next
  spinning_swap,
  fence,  // of the device or the system
};

struct MachineInstruction {
  std::uint32_t index = 0;
  std::string_view opcode;
  Location location;
  InstructionKind kind = InstructionKind::plain;
  bool jumps_back = false;
  // Each run adds `slots` to this count.
  std::int64_t Counts::* pipe = nullptr;
  std::uint16_t slots = 0;
  std::uint16_t latency_cycles = 0;  // of its result, or for a fence of the instruction itself
  std::uint16_t warpgroup_wavefronts = 0;  // of shared memory, for all four warps together
  std::vector<MachineRegister> writes;
  std::vector<MachineRegister> reads;
  std::vector<MachineRegister> steering;  // those of them that choose its address or its way
  std::vector<MachineRegister> values;    // the others, but for its guard
};

}  // namespace twinptx::emulator
