// The pipe, the latency and the registers of an instruction, for those who count.
#pragma once

#include "emulator/core/machine_instruction.h"
#include "emulator/sass/names.h"
#include "sass/instruction.h"

namespace twinptx::emulator::machine_code {

// All but its index, its location and whether it jumps back.
MachineInstruction describe_timing(const sass::Instruction& instruction);

}  // namespace twinptx::emulator::machine_code
