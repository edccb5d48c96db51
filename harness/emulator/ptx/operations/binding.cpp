#include "emulator/ptx/operations/binding.h"

#include <cassert>

#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace operations {
namespace {

using Binder = Bound (*)(Binding&);

// For an instruction that is not in the table. Null if it has none.
Binder binder_of(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::set:
    case Opcode::setp:
      return bind_comparison;
    case Opcode::cvt:
      return bind_conversion;
    case Opcode::lop3:
      return bind_lop3;
    case Opcode::mma:
    case Opcode::wmma:
      return bind_mma;
    case Opcode::mov:
      return bind_packing;
    case Opcode::movmatrix:
      return bind_movmatrix;
    case Opcode::slct:
      return bind_slct;
    default:
      break;
  }
  if (class_of(instruction.opcode) == ptx::OpcodeClass::video) {
    return bind_video;
  }
  if (instruction.type_count != 1) {
    return nullptr;
  }
  if (!is_float(instruction.types[0])) {
    return bind_carry;
  }
  if (element_bits(instruction.types[0]) == 16) {
    return bind_half;
  }
  return bind_directed_float;
}

bool is_vector(const ptx::Operand& operand) { return operand.form == ptx::Operand::Form::vector; }

Bound bind_any(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto& operands = instruction.operands;
  // The other binders take a pair to have 32 bits at most.
  if (instruction.has(Type::f32x2)) {
    return bind_directed_float(binding);
  }
  if (instruction.is_any({Opcode::min, Opcode::max}) && instruction.has(Type::f32) &&
      operands.size() == 4) {
    return bind_extreme_of_three(binding);
  }
  if (instruction.opcode == Opcode::mul && !operands.empty() && is_vector(operands[0])) {
    return bind_kept_product(binding);
  }
  const auto* row = opcode_table().find(instruction.opcode, binding.untaken, instruction.types);
  if (row != nullptr && std::ranges::none_of(operands, is_vector)) {
    binding.untaken = {};
    return binding.bind(row->run, row->operand_types);
  }
  if (const auto binder = binder_of(instruction)) {
    return binder(binding);
  }
  return std::nullopt;
}

}  // namespace

bool Binding::take(Modifier modifier) {
  const bool was_there = untaken.contains(modifier);
  untaken.erase(modifier);
  return was_there;
}

std::optional<Rounding> Binding::take_rounding() {
  return take_one<Rounding>({{Modifier::rn, Rounding::nearest_even},
                             {Modifier::rz, Rounding::toward_zero},
                             {Modifier::rm, Rounding::down},
                             {Modifier::rp, Rounding::up}});
}

Bound Binding::bind(Run run, std::span<const Type> types, U64 detail) const {
  if (!untaken.empty() || instruction.operands.size() != types.size()) {
    return std::nullopt;
  }
  Operation operation{.run = run, .detail = detail};
  assert(types.size() <= operation.slots.size());
  for (std::size_t at = 0; at < types.size(); ++at) {
    const auto* term = ptx::single_term(instruction, at);
    // Only mov takes "symbol+4".
    const bool has_offset = instruction.operands[at].offset != 0;
    if (term == nullptr || (has_offset && instruction.opcode != Opcode::mov)) {
      return std::nullopt;
    }
    if (at == 0) {
      operation.slots[at] = operands.destination(*term, types[at]);
    } else {
      operation.slots[at] = operands.source(*term, types[at]);
    }
  }
  return operation;
}

Bound Binding::bind_alike(Run run, std::size_t count, Type type, U64 detail) const {
  return bind(run, std::vector(count, type), detail);
}

}  // namespace operations

std::optional<Operation> bind_operation(const ptx::Instruction& instruction, Operands& operands) {
  operations::Binding binding{instruction, operands};
  auto operation = operations::bind_any(binding);
  if (operation && (instruction.has(Modifier::approx) || instruction.has(Modifier::full))) {
    operation->approximate = true;
  }
  return operation;
}

}  // namespace twinptx::emulator
