#include "ptx/address_bases.h"

#include "ptx/instruction.h"

namespace twinptx::ptx {

AddressBases::AddressBases(const Function& function) : registers_(function.registers.size()) {
  using enum Opcode;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const auto& instruction : function.instructions) {
      if (instruction.is_any({mov, cvt, cvta, add, sub, mad, selp, bit_or, bit_and, bit_xor}) &&
          assign_result(instruction)) {
        has_changed = true;
      }
    }
  }
}

std::optional<AddressBase> AddressBases::base_of(const Term& term) const {
  switch (term.kind) {
    case Term::Kind::reg:
      return registers_[term.index];
    case Term::Kind::variable:
      return AddressBase{term.index, term.text};
    case Term::Kind::symbol:
      return AddressBase{std::nullopt, term.text};
    default:
      return std::nullopt;
  }
}

bool AddressBases::assign_result(const Instruction& instruction) {
  const auto* const target = single_term(instruction, 0);
  if (target == nullptr || target->kind != Term::Kind::reg) {
    return false;
  }
  auto& known = registers_[target->index];
  const auto before = known;
  for_each_read(instruction, [&](const Term& term) {
    if (const auto base = base_of(term); base && base != known) {
      known = known ? AddressBase{} : base;
    }
  });
  return known != before;
}

std::optional<AddressBase> AddressBases::of(const Instruction& access) const {
  const auto* const address = address_operand(access);
  if (address == nullptr || address->terms.empty()) {
    return std::nullopt;
  }
  const auto base = base_of(address->terms.front());
  if (base && base->name.empty()) {
    return std::nullopt;
  }
  return base;
}

}  // namespace twinptx::ptx
