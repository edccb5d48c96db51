// The decoder's handling of operands: registers, constants, special registers and addresses.
#include "emulator/core/execution.h"
#include "emulator/ptx/decoder.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using TermKind = ptx::Term::Kind;

constexpr unsigned wide_words = 2 * warp_size;
// Unused bytes after each variable on the stack, in which a small overrun is noticed.
constexpr std::uint32_t local_gap = 16;

template <class To, class From>
void resize_row(const Operation& operation, Word* frame, Mask mask) {
  write_row<To>(frame, operation.slots[0], mask, [frame, from = operation.slots[1]](unsigned lane) {
    return read_lane<From>(frame, from, lane);
  });
}

void negate_predicate(const Operation& operation, Word* frame, Mask mask) {
  write_predicate(frame, operation.slots[0], mask, ~frame[operation.slots[1]]);
}

Error mismatch(const ptx::Term& term, std::string_view type) {
  return Error("{} cannot be an operand of type {}", term.text, type);
}

}  // namespace

Address window_of(const ptx::Instruction& instruction) {
  constexpr std::array<std::pair<std::string_view, Address>, 4> windows{
      {{".shared", shared_window},
       {".local", local_window},
       {".const", constant_window},
       {".param", parameter_window}}};
  for (const auto& [modifier, window] : windows) {
    if (ptx::has_modifier(instruction, modifier)) {
      return window;
    }
  }
  return 0;
}

void Decoder::lay_out_variables() {
  const auto& declaration = *loaded_.declaration;
  const auto kernel_parameters = parameter_layout(declaration);
  for (const auto& variable : function().variables) {
    const auto index = variables_.size();
    const bool is_parameter = index < declaration.parameters.size();
    if (is_parameter && declaration.is_kernel) {
      variables_.push_back({.offset = kernel_parameters[index].offset, .window = parameter_window});
    } else if (variable.space == ptx::StateSpace::shared) {
      const auto address = loader_.shared_address(variable);
      variables_.push_back({.offset = address - shared_window, .window = shared_window});
    } else if (variable.space == ptx::StateSpace::local ||
               variable.space == ptx::StateSpace::param) {
      const auto alignment = std::clamp<std::uint64_t>(variable.alignment, 1, 4096);
      const auto offset = round_up(code_->local_bytes, alignment);
      if (offset + variable.bytes > 1 << 30) {
        throw Error("the local variables of {} take more than 1 GiB", declaration.name);
      }
      const LocalVariable local{static_cast<std::uint32_t>(offset),
                                static_cast<std::uint32_t>(variable.bytes)};
      variables_.push_back(
          {.base = AddressOperand::Base::frame, .offset = offset, .window = local_window});
      code_->locals.push_back(local);
      code_->local_bytes =
          local.offset + local.bytes + (variable.space == ptx::StateSpace::local ? local_gap : 0);
      code_->local_alignment = std::max(code_->local_alignment, static_cast<Word>(alignment));
      if (index < declaration.parameters.size() + declaration.results.size()) {
        (is_parameter ? code_->parameters : code_->results).push_back(local);
      }
    } else {
      throw Error("the emulator cannot place the {} variable {} of {}", name_of(variable.space),
                  variable.name, declaration.name);
    }
  }
}

LocalVariable Decoder::local_variable(const ptx::Term& term) const {
  if (term.kind != TermKind::variable ||
      variables_[term.index].base != AddressOperand::Base::frame) {
    throw Error("{} is no .param variable", term.text);
  }
  return {static_cast<std::uint32_t>(variables_[term.index].offset),
          static_cast<std::uint32_t>(function().variables[term.index].bytes)};
}

AddressOperand Decoder::address_of(const ptx::Term& term) {
  if (term.kind == TermKind::variable) {
    return variables_[term.index];
  }
  const auto generic = loader_.address_of(module(), term.text);
  return {.offset = address_in_space(generic), .window = generic - address_in_space(generic)};
}

AddressOperand Decoder::pointer(std::size_t index, Address window) {
  const auto& base = term(index);
  if (operand(index).form != ptx::Operand::Form::address || operand(index).terms.size() != 1) {
    throw Error("operand {} is no address", index + 1);
  }
  // The address of a function's parameter is a local one (PTX ISA 5.1.6.4).
  const bool on_stack =
      window == parameter_window && !loaded_.declaration->is_kernel && !has(".param::entry");
  AddressOperand pointer{.window = on_stack ? local_window : window};
  if (base.kind == TermKind::reg) {
    const auto words = slot_words(name_of(function().registers[base.index].type));
    if (words != warp_size && words != wide_words) {
      throw mismatch(base, "address");
    }
    pointer.slot = slots_.of_register(base.index);
    const auto wide = window == 0 ? AddressOperand::Base::row64 : AddressOperand::Base::row64_as_32;
    pointer.base = words == warp_size ? AddressOperand::Base::row32 : wide;
  } else if (base.kind == TermKind::integer) {
    pointer.offset = static_cast<std::uint64_t>(base.value);
  } else {
    pointer = address_of(base);
  }
  pointer.offset += static_cast<std::uint64_t>(operand(index).offset);
  return pointer;
}

// Refuses the forms that would otherwise be read as a plain register.
void Decoder::check_operands() const {
  const bool selects = instruction_->spelling.starts_with('v');  // the video instructions
  for (const auto& operand : instruction_->operands) {
    for (const auto& term : operand.terms) {
      const auto* declared =
          term.kind == TermKind::reg ? &function().registers[term.index] : nullptr;
      if (declared != nullptr && declared->is_vector) {
        throw Error("{} is a vector register", declared->name);
      }
      if (declared != nullptr && term.text != declared->name && !selects) {
        throw Error("it takes no operand such as {}", term.text);
      }
      if (operand.offset != 0 && operand.form != ptx::Operand::Form::address &&
          (declared != nullptr || term.text.starts_with('%'))) {
        throw Error("{} has an offset, and is no address", term.text);
      }
    }
  }
}

std::uint64_t Decoder::offset_of(const ptx::Term& term) const {
  const auto& operands = instruction_->operands;
  const auto found =
      std::ranges::find(operands, &term, [](const auto& each) { return each.terms.data(); });
  return found == operands.end() ? 0 : static_cast<std::uint64_t>(found->offset);
}

Slot Decoder::address_value(const ptx::Term& term, std::string_view type) {
  auto address = address_of(term);
  address.offset += offset_of(term);
  if (address.base == AddressOperand::Base::none) {
    return constant(address.offset, type);
  }
  if (type == ".pred") {
    throw mismatch(term, type);
  }
  const auto slot = slots_.temporary(slot_words(type));
  emit([slot, offset = address.offset, wide = slot_words(type) > warp_size](Warp& warp, Word* frame,
                                                                            Mask mask) {
    fill_row(frame, slot, mask, warp.activation->local_base + offset, wide);
  });
  return slot;
}

Slot Decoder::register_source(const ptx::Term& term, std::string_view type) {
  const auto slot = slots_.of_register(term.index);
  const auto has_words = slot_words(name_of(function().registers[term.index].type));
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

Slot Decoder::special_source(const ptx::Term& term, std::string_view type) {
  if (term.text == "WARP_SZ") {
    return constant(warp_size + offset_of(term), type);
  }
  // cooperative_groups keeps the barriers of large tiles in the block's reserved shared memory.
  if (term.text == "%reserved_smem_offset_1") {
    static const ptx::Variable reserved{.name = "reserved_by_cuda", .bytes = 1024};
    return constant(loader_.shared_address(reserved) - shared_window, type);
  }
  const auto slot = slots_.temporary(slot_words(type));
  auto action = read_special(term.text, slot, type);
  if (!action) {
    throw Error("the register {} is not known", term.text);
  }
  emit(std::move(action));
  if (is_clock(term.text)) {
    code_->ops.back().status = program_.approximation_flag("%clock");
  }
  return slot;
}

Slot Decoder::source(const ptx::Term& term, std::string_view type) {
  if (term.is_constant()) {
    const auto bits = constant_bits(term, type);
    return constant(term.negated ? std::uint64_t{bits == 0} : bits, type);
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

Slot Decoder::destination(const ptx::Term& term, std::string_view type) {
  const auto words = slot_words(type);
  if (term.kind == TermKind::sink) {
    return slots_.temporary(words);
  }
  if (term.kind != TermKind::reg) {
    throw mismatch(term, type);
  }
  const auto slot = slots_.of_register(term.index);
  const auto has_words = slot_words(name_of(function().registers[term.index].type));
  if (has_words == words) {
    return slot;
  }
  if (has_words != wide_words || words != warp_size) {
    throw mismatch(term, type);
  }
  const auto narrow = slots_.temporary(words);
  afterwards_.push_back({type.starts_with(".s") ? resize_row<std::int64_t, std::int32_t>
                                                : resize_row<std::uint64_t, Word>,
                         {slot, narrow}});
  return narrow;
}

Slot Decoder::constant(std::uint64_t bits, std::string_view type) {
  return slots_.constant(bits, slot_words(type));
}

const Slot* Decoder::keep(std::span<const Slot> slots) {
  return code_->slot_lists.emplace_back(slots.begin(), slots.end()).data();
}

}  // namespace twinptx::emulator
