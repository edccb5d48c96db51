// The decoder's handling of operands: registers, constants, special registers and addresses.
#include "emulator/core/execution.h"
#include "emulator/ptx/decoder.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

using TermKind = ptx::Term::Kind;

constexpr unsigned wide_words = 2 * warp_size;

template <class To, class From>
void resize_row(const Operation& operation, Word* frame, Mask mask) {
  write_row<To>(frame, operation.slots[0], mask, [frame, from = operation.slots[1]](unsigned lane) {
    return read_lane<From>(frame, from, lane);
  });
}

void negate_predicate(const Operation& operation, Word* frame, Mask mask) {
  write_predicate(frame, operation.slots[0], mask, ~frame[operation.slots[1]]);
}

Error mismatch(const ptx::Term& term, Type type) {
  return Error("{} cannot be an operand of type {}", term.text, name_of(type));
}

bool is_register(const ptx::Term& term) {
  return term.kind == TermKind::reg || term.kind == TermKind::special;
}

// Addresses within a window have 32 bits, whatever register holds them.
AddressOperand::Base register_base(unsigned words, Address window) {
  if (words == warp_size) {
    return AddressOperand::Base::row32;
  }
  if (window != 0) {
    return AddressOperand::Base::row64_as_32;
  }
  return AddressOperand::Base::row64;
}

}  // namespace

Address window_of(StateSpace space) {
  switch (space) {
    case StateSpace::shared:
      return shared_window;
    case StateSpace::local:
      return local_window;
    case StateSpace::constant:
      return constant_window;
    case StateSpace::param:
      return parameter_window;
    default:
      return 0;
  }
}

AddressOperand Decoder::pointer(std::size_t index, Address window) {
  if (operand(index).terms.size() > 1) {
    throw Error("operand {} is no address", index + 1);
  }
  return first_pointer(index, window);
}

AddressOperand Decoder::first_pointer(std::size_t index, Address window) {
  const auto& base = term(index);
  if (operand(index).form != ptx::Operand::Form::address) {
    throw Error("operand {} is no address", index + 1);
  }
  // The address of a function's parameter is a local one (PTX ISA 5.1.6.4).
  const bool on_stack =
      window == parameter_window && !loaded_.declaration->is_kernel && !has(Modifier::param_entry);
  AddressOperand pointer{.window = on_stack ? local_window : window};
  if (base.kind == TermKind::reg) {
    const auto words = slot_words(function().registers[base.index].type);
    if (words != warp_size && words != wide_words) {
      throw Error("{} cannot be an operand of type address", base.text);
    }
    pointer.slot = slots_.of_register(base.index);
    pointer.base = register_base(words, window);
  } else if (base.kind == TermKind::integer) {
    pointer.offset = static_cast<std::uint64_t>(base.value);
  } else {
    pointer = address_of(base);
  }
  pointer.offset += static_cast<std::uint64_t>(operand(index).offset);
  return pointer;
}

void Decoder::check_register(const ptx::Term& term) const {
  const auto& declared = function().registers[term.index];
  if (declared.vector_width > 1) {
    throw Error("{} is no member of its vector, and a whole one cannot stand here", term.text);
  }
  const bool has_sign_or_selector = term.minus || term.text.find('.') != std::string_view::npos;
  if (has_sign_or_selector && class_of(instruction_->opcode) != ptx::OpcodeClass::video) {
    throw Error("it takes no operand such as {}", term.text);
  }
}

// Refuses the forms that would otherwise be read as a plain register.
void Decoder::check_operands() const {
  for (const auto& operand : instruction_->operands) {
    const bool has_offset = operand.offset != 0 && operand.form != ptx::Operand::Form::address;
    for (const auto& term : operand.terms) {
      if (term.kind == TermKind::reg) {
        check_register(term);
      }
      if (has_offset && is_register(term)) {
        throw Error("{} has an offset, and is no address", term.text);
      }
    }
  }
}

// The 4 of "symbol+4".
std::uint64_t Decoder::offset_of(const ptx::Term& term) const {
  for (const auto& operand : instruction_->operands) {
    if (operand.terms.data() == &term) {
      return static_cast<std::uint64_t>(operand.offset);
    }
  }
  return 0;
}

Slot Decoder::address_value(const ptx::Term& term, Type type) {
  auto address = address_of(term);
  address.offset += offset_of(term);
  if (address.base == AddressOperand::Base::none) {
    return constant(address.offset, type);
  }
  if (type == Type::pred) {
    throw mismatch(term, type);
  }
  if (address.base == AddressOperand::Base::variable) {
    const auto row = std::ranges::find(code_->shared_rows, address.slot, &SharedAddressRow::slot);
    return shared_row(*row->variable, address.offset, type);
  }
  const auto slot = slots_.temporary(slot_words(type));
  emit([slot, offset = address.offset, wide = slot_words(type) > warp_size](Warp& warp, Word* frame,
                                                                            Mask mask) {
    fill_row(frame, slot, mask, warp.activation->local_base + offset, wide);
  });
  return slot;
}

Slot Decoder::register_source(const ptx::Term& term, Type type) {
  const auto slot = slots_.of_register(term.index);
  const auto has_words = slot_words(function().registers[term.index].type);
  const auto words = slot_words(type);
  if (has_words == words && !term.negated) {
    return slot;
  }
  const bool negates = has_words == 1 && words == 1;
  if (!negates && (has_words != wide_words || words != warp_size)) {
    throw mismatch(term, type);
  }
  const auto copy = slots_.temporary(words);
  emit(Operation{negates ? negate_predicate : resize_row<Word, std::uint64_t>, {copy, slot}});
  return copy;
}

Slot Decoder::special_source(const ptx::Term& term, Type type) {
  using ptx::SpecialRegister;
  const auto special = term.minus ? SpecialRegister::unknown : term.special;
  if (special == SpecialRegister::warp_sz) {
    return constant(warp_size, type);
  }
  // cooperative_groups keeps the barriers of large tiles in the block's reserved shared memory.
  if (const auto offset = offset_in_reserved_shared(special); offset && type != Type::pred) {
    static const ptx::Variable reserved{.name = "reserved_by_cuda",
                                        .bytes = reserved_shared_capacity};
    return shared_row(loader_.shared_variable(reserved), *offset, type);
  }
  if (const auto value = fixed_special(term.text)) {
    return constant(*value, type);
  }
  const auto slot = slots_.temporary(slot_words(type));
  auto action = read_special(special, term.axis, slot, type);
  if (!action) {
    throw Error("the register {} is not known", term.text);
  }
  emit(std::move(action));
  return slot;
}

Slot Decoder::source(const ptx::Term& term, Type type) {
  if (term.is_constant()) {
    auto bits = constant_bits(term, type);
    if (term.negated) {
      bits = bits == 0;
    }
    return constant(bits, type);
  }
  switch (term.kind) {
    case TermKind::reg:
      return register_source(term, type);
    case TermKind::special:
      return special_source(term, type);
    case TermKind::variable:
    case TermKind::symbol:
      return address_value(term, type);
    case TermKind::sink:
      return constant(0, type);
    default:
      throw mismatch(term, type);
  }
}

Slot Decoder::destination(const ptx::Term& term, Type type) {
  const auto words = slot_words(type);
  if (term.kind == TermKind::sink) {
    return slots_.temporary(words);
  }
  if (term.kind != TermKind::reg) {
    throw mismatch(term, type);
  }
  const auto slot = slots_.of_register(term.index);
  const auto has_words = slot_words(function().registers[term.index].type);
  if (has_words == words) {
    return slot;
  }
  if (has_words != wide_words || words != warp_size) {
    throw mismatch(term, type);
  }
  const auto narrow = slots_.temporary(words);
  if (is_signed(type)) {
    widenings_.push_back({resize_row<std::int64_t, std::int32_t>, {slot, narrow}});
  } else {
    widenings_.push_back({resize_row<std::uint64_t, Word>, {slot, narrow}});
  }
  return narrow;
}

Slot Decoder::source_or(std::size_t index, std::uint64_t fallback, Type type) {
  if (index < instruction_->operands.size()) {
    return source(index, type);
  }
  return constant(fallback, type);
}

Slot Decoder::data_slot(const ptx::Term& term, Type type, Direction direction) {
  if (direction == Direction::read) {
    return destination(term, type);
  }
  return source(term, type);
}

Slot Decoder::constant(std::uint64_t bits, Type type) {
  return slots_.constant(bits, slot_words(type));
}

const Slot* Decoder::keep(std::span<const Slot> slots) {
  return code_->slot_lists.emplace_back(slots.begin(), slots.end()).data();
}

}  // namespace twinptx::emulator
