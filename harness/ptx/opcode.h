// The opcodes of PTX, and what holds for each whatever its modifiers.
#pragma once

#include <cstdint>
#include <string_view>

namespace twinptx::ptx {

enum class Opcode : std::uint8_t {
  unknown,
#define TWINPTX_OPCODE(name, spelling, first_operand, opcode_class) name,
#include "ptx/tables/opcodes.def"
#undef TWINPTX_OPCODE
};

enum class FirstOperand : std::uint8_t {
  result,  // unless it is an address
  source,  // or there is none
  varies,  // with the modifiers or the operands; see writes_first_operand
};

enum class OpcodeClass : std::uint8_t {
  other,
  jump,  // ends a basic block; a call does not
  atomic,
  barrier,
  fence,
  video,  // its operands may select a part of a register, as in "%r1.b0"
};

Opcode find_opcode(std::string_view word);
FirstOperand first_operand_of(Opcode opcode);
OpcodeClass class_of(Opcode opcode);

}  // namespace twinptx::ptx
