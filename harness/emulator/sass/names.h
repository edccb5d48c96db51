// The SASS front end has a namespace of its own, in which it speaks of these on most lines.
#pragma once

#include "emulator/semantics/word_lanes.h"
#include "sass/instruction.h"

namespace twinptx::emulator::machine_code {

using namespace semantics;  // NOLINT(google-build-using-namespace)
using OperandKind = sass::Operand::Kind;
using sass::RegisterFile;

inline constexpr std::uint64_t instruction_bytes = 16;

// From a register to the next, which holds the upper word of a pair.
inline constexpr Slot next_row = warp_size;

}  // namespace twinptx::emulator::machine_code
