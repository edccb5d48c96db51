// Binds add.cc, addc, sub.cc, subc, mad.cc and madc (PTX ISA 9.7.2).
#include "emulator/semantics/carry.h"

#include "emulator/ptx/operations/binding.h"
#include "support/text.h"

namespace twinptx::emulator::operations {
namespace {

std::optional<carry::Kind> take_carry_kind(Binding& binding) {
  using enum carry::Kind;
  switch (binding.instruction.opcode) {
    case Opcode::add:
    case Opcode::addc:
      return add;
    case Opcode::sub:
    case Opcode::subc:
      return sub;
    case Opcode::mad:
    case Opcode::madc:
      return binding.take_one<carry::Kind>({{Modifier::lo, mad_lo}, {Modifier::hi, mad_hi}})
          .value_or(mad_lo);
    default:
      return std::nullopt;
  }
}

}  // namespace

Bound bind_carry(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto type = instruction.types[0];
  const auto kind = take_carry_kind(binding);
  if (!kind || !is_in(type, std::array{Type::u32, Type::s32, Type::u64, Type::s64})) {
    return std::nullopt;
  }
  const carry::Form form{.kind = *kind,
                         .is_signed = is_signed(type),
                         .carry_in = instruction.is_any({Opcode::addc, Opcode::subc, Opcode::madc}),
                         .carry_out = binding.take(Modifier::cc)};
  const Run run = element_bits(type) == 64 ? carry::run<U64> : carry::run<U32>;
  const std::size_t count = instruction.is_any({Opcode::mad, Opcode::madc}) ? 4 : 3;
  auto operation = binding.bind_alike(run, count, operand_type(type), to_detail(form));
  if (operation) {
    operation->slots[3] = operation->slots[count - 1];  // c is read even where it is not used
    operation->slots[carry::flag_slot] = binding.operands.carry();
  }
  return operation;
}

}  // namespace twinptx::emulator::operations
