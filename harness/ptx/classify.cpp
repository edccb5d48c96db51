#include "ptx/classify.h"

#include "ptx/instruction.h"

namespace twinptx::ptx {
namespace {

// Moves care only for size: nvcc writes ld.f32 or ld.u32 where clang 22 writes ld.b32.
std::string opcode_shape(const Instruction& instruction, std::string opcode) {
  const auto type = name_of(instruction.last_type());
  const bool moves = instruction.is_any({Opcode::ld, Opcode::st, Opcode::mov, Opcode::selp});
  if (moves && opcode.ends_with(type) && (type.starts_with(".u") || type.starts_with(".f"))) {
    opcode[opcode.size() - type.size() + 1] = 'b';
  }
  return opcode;
}

// "ld.global.128" for ld.global.v4.u32, and "mad" for mad.lo.s32.
std::string operation_name(const Instruction& instruction, const ListingLine& line) {
  std::string name(opcode_spelling(instruction));
  if (line.access) {
    name.append(".").append(name_of(line.access->space));
    name.append(".").append(std::to_string(line.access->bits));
    if (line.readonly) {
      name += ".nc";
    }
  } else if (instruction.has(Modifier::approx)) {
    name = line.opcode;
  } else if (instruction.last_type() == Type::f64) {
    name += ".f64";
  }
  return name;
}

}  // namespace

ListingLine classify(const Instruction& instruction, const std::string& spelling) {
  const auto opcode_class = class_of(instruction.opcode);
  ListingLine line{
      .opcode = opcode_shape(instruction, spelling),
      .readonly = instruction.has(Modifier::nc),
      .is_call = instruction.opcode == Opcode::call,
      .synchronizes = opcode_class == OpcodeClass::atomic || opcode_class == OpcodeClass::barrier ||
                      opcode_class == OpcodeClass::fence,
      .guarded = instruction.guard.has_value(),
  };
  if (instruction.space != StateSpace::param) {
    line.access = memory_access(instruction);
  }
  line.operation = operation_name(instruction, line);
  return line;
}

}  // namespace twinptx::ptx
