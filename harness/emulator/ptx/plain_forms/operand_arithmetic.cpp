// Operands that compute: a register plus a constant, and an element of an array (PTX ISA 6.4).
#include "emulator/ptx/plain_forms/rewriter.h"
#include "ptx/constant.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

// Empty unless a generic access needs the address converted.
std::string_view conversion_to_generic(StateSpace space) {
  switch (space) {
    case StateSpace::shared:
      return "cvta.shared.u64";
    case StateSpace::local:
      return "cvta.local.u64";
    case StateSpace::constant:
      return "cvta.const.u64";
    default:
      return {};
  }
}

// Leaves the element's address in a register, and the constant part of the index as the offset.
void lower_array_element(Rewriter& rewriter, ptx::Operand& operand, StateSpace accessed) {
  const auto array = operand.terms[0];
  const auto index = operand.terms[1];
  const auto* const variable = ptx::find_variable(rewriter.module, rewriter.function, array);
  const auto* const index_register = rewriter.register_of(index);
  const bool is_wide = index_register != nullptr && type_bytes(index_register->type) == 8;

  const auto address = operand_of(rewriter.new_register(Type::u64));
  rewriter.add("mov.u64", {address, operand_of(array)});
  const auto conversion = conversion_to_generic(variable->space);
  if (operand.form == ptx::Operand::Form::address && accessed == StateSpace::generic &&
      !conversion.empty()) {
    rewriter.add(conversion, {address, address});
  }
  rewriter.add(
      is_wide ? "mad.lo.s64" : "mad.wide.s32",
      {address, operand_of(index), operand_of(constant_term(operand.index_scale)), address});
  operand.terms = address.terms;
  operand.index_scale = 0;
}

// The sum wraps at the width of the register. Type::none if the term takes no offset.
Type type_of_sum(const Rewriter& rewriter, const ptx::Term& term, const ptx::Instruction& user) {
  auto bytes = type_bytes(user.last_type());
  if (const auto* const declared = rewriter.register_of(term)) {
    bytes = is_float(declared->type) ? 0 : type_bytes(declared->type);
  } else if (term.kind != ptx::Term::Kind::special) {
    return Type::none;
  }
  switch (bytes) {
    case 2:
      return Type::u16;
    case 4:
      return Type::u32;
    case 8:
      return Type::u64;
    default:
      return Type::none;
  }
}

void lower_offset(Rewriter& rewriter, ptx::Operand& operand, const ptx::Instruction& user) {
  auto& term = operand.terms.front();
  if (term.special == ptx::SpecialRegister::warp_sz) {
    const auto value = ptx::warp_size_constant + static_cast<std::uint64_t>(operand.offset);
    operand = operand_of(constant_term(static_cast<std::int64_t>(value)));
    return;
  }
  if (const auto type = type_of_sum(rewriter, term, user); type != Type::none) {
    const auto sum = operand_of(rewriter.new_register(type));
    rewriter.add("add", {sum, operand_of(term), operand_of(constant_term(operand.offset))}, type);
    operand = sum;
  }
}

}  // namespace

void lower_operand_arithmetic(Rewriter& rewriter) {
  rewriter.rewrite([&](ptx::Instruction& instruction) {
    auto& operands = instruction.operands;
    for (auto at = std::size_t{ptx::writes_first_operand(instruction)}; at < operands.size();
         ++at) {
      auto& operand = operands[at];
      if (operand.index_scale != 0) {
        lower_array_element(rewriter, operand, instruction.space);
      }
      if (operand.form == ptx::Operand::Form::single && operand.offset != 0) {
        lower_offset(rewriter, operand, instruction);
      }
    }
    rewriter.add(std::move(instruction));
  });
}

}  // namespace twinptx::emulator
