// The decoder's handling of operands: registers, immediates, constants and addresses.

#include "emulator/core/address_space.h"
#include "emulator/sass/decoder.h"
#include "emulator/semantics/number_format.h"
#include "emulator/semantics/words.h"
#include "support/byte_reader.h"

namespace twinptx::emulator::machine_code {
namespace {

bool is_data_register(const sass::Operand& operand) {
  return operand.kind == OperandKind::reg &&
         (operand.reg->file == RegisterFile::general || operand.reg->file == RegisterFile::uniform);
}

bool is_hardwired(const std::optional<sass::Register>& reg) {
  return !reg || reg->number == sass::Register::hardwired;
}

// Less its dot and the flag for the operand cache.
std::string_view suffix_of(const sass::Operand& operand) {
  constexpr std::string_view reuse = ".reuse";
  auto suffix = operand.suffix;
  if (suffix.starts_with(reuse)) {
    suffix.remove_prefix(reuse.size());
  } else if (suffix.ends_with(reuse)) {
    suffix.remove_suffix(reuse.size());
  }
  return after(suffix, ".");
}

bool is_written_as_nan(const sass::Operand& operand) {
  return operand.kind == OperandKind::other && operand.text.ends_with("NAN");
}

Format format_of(Immediate immediate) {
  switch (immediate) {
    case Immediate::f32:
      return f32_format;
    case Immediate::f16:
      return f16_format;
    case Immediate::bf16:
      return bf16_format;
    default:
      return f64_format;
  }
}

Error unknown_operand(const sass::Operand& operand) {
  return Error("its operand {} is not known", operand.text);
}

}  // namespace

const sass::Operand& Decoder::peek() const {
  if (operands_left() == 0) {
    throw Error("it has too few operands");
  }
  return instruction_->operands[next_];
}

const sass::Operand& Decoder::next() {
  const auto& operand = peek();
  ++next_;
  return operand;
}

bool Decoder::next_is_predicate() const {
  return operands_left() > 0 && peek().kind == OperandKind::reg && peek().reg->is_predicate();
}

Slot Decoder::register_slot(const sass::Operand& operand) const {
  if (!is_data_register(operand)) {
    throw unknown_operand(operand);
  }
  return frame_.of(*operand.reg);
}

Slot Decoder::result(unsigned rows) {
  assert(rows <= most_operand_rows);
  const auto& operand = next();
  const auto slot = register_slot(operand);
  const bool is_too_wide = operand.reg->file == RegisterFile::uniform && rows > 4;
  if (operand.negated || operand.inverted || operand.absolute || !operand.suffix.empty() ||
      is_too_wide) {
    throw unknown_operand(operand);
  }
  return slot == frame_.zeros() ? frame_.temporary(rows) : slot;
}

Slot Decoder::predicate_result() {
  if (!next_is_predicate() || peek().inverted) {
    throw unknown_operand(peek());
  }
  const auto slot = frame_.of(*next().reg);
  return slot == true_predicate ? unused_predicate : slot;
}

Slot Decoder::barrier() {
  const auto& operand = next();
  if (operand.kind != OperandKind::reg || operand.reg->file != RegisterFile::barrier) {
    throw unknown_operand(operand);
  }
  return frame_.of(*operand.reg);
}

std::uint32_t Decoder::number() {
  const auto& operand = next();
  if (operand.kind != OperandKind::integer) {
    throw unknown_operand(operand);
  }
  return static_cast<std::uint32_t>(operand.integer);
}

std::size_t Decoder::label() {
  const auto& operand = next();
  if (operand.kind != OperandKind::target) {
    throw unknown_operand(operand);
  }
  const auto name = operand.mentions.at(0).target;
  if (const auto own = section_->labels.find(name); own != section_->labels.end()) {
    return own->second;
  }
  if (const auto function = linked_.functions.find(name); function != linked_.functions.end()) {
    return function->second;
  }
  throw Error("the cubin does not define {}", name);
}

// Every form that has an immediate keeps it in the instruction's second word.
Word Decoder::immediate_bits() const {
  return ByteReader(section_->elf->bytes, "the code").at<Word>(instruction_->address + 4);
}

// The two halves of a pair are written as two operands, the upper first.
Slot Decoder::immediate_slot(const sass::Operand& operand, Immediate immediate, unsigned rows) {
  const auto format = format_of(immediate);
  const auto bits_at = [&](const sass::Operand& part, U64 raw) {
    if (part.kind == OperandKind::real) {
      return encode(format, part.real);
    }
    if (!is_written_as_nan(part) || !std::isnan(semantics::decode(format, raw))) {
      throw unknown_operand(part);
    }
    return raw;
  };
  const U64 word = immediate_bits();
  switch (immediate) {
    case Immediate::f32:
      return frame_.constant(bits_at(operand, word));
    case Immediate::f64:
      return frame_.constant(bits_at(operand, word << 32), rows);
    case Immediate::f64_upper:
      return frame_.constant(bits_at(operand, word << 32) >> 32);
    case Immediate::f16:
    case Immediate::bf16:
      return frame_.constant(bits_at(operand, word >> 16) << 16 | bits_at(next(), word & 0xffff));
    default:
      throw unknown_operand(operand);
  }
}

Slot Decoder::constant_slot(const sass::Operand& operand, unsigned rows) {
  const auto& address = operand.address;
  if (!is_hardwired(address.base) || !is_hardwired(address.uniform) || address.offset < 0) {
    throw unknown_operand(operand);
  }
  const auto bank = static_cast<std::uint32_t>(operand.bank);
  const auto offset = static_cast<std::uint64_t>(address.offset);
  for (unsigned row = 0; row < rows; ++row) {
    banks_.require(bank, offset + row * sizeof(Word));
  }
  banks_.mark_used(banks_.is_generic_address_of_variables(bank, offset) ? variable_bank : bank);
  return frame_.bank_words(bank, static_cast<std::uint32_t>(offset), rows);
}

Slot Decoder::bank_word(std::uint32_t bank, std::uint32_t offset) {
  return constant_slot({.bank = static_cast<int>(bank), .address = {.offset = offset}}, 1);
}

Slot Decoder::constant_word_around() {
  auto word = next();
  word.address.offset -= word.address.offset % 4;
  return constant_slot(word, 1);
}

// "32@lo(variable)", or a return address such as "32@hi((kernel + .L_x_8@srel))".
Slot Decoder::relocated_slot(const sass::Operand& operand) {
  const auto& image = module_.image();
  const auto relocations = image.relocations_of(*section_->elf);
  const auto relocation =
      std::ranges::lower_bound(relocations, instruction_->address, {}, &binary::Relocation::offset);
  if (relocation == relocations.end() || relocation->offset != instruction_->address ||
      (!relocation->addend && contains(operand.text, "+"))) {
    throw unknown_operand(operand);
  }
  const auto& symbol = image.symbols[relocation->symbol];
  auto address = static_cast<Address>(relocation->addend.value_or(0));
  if (!contains(operand.text, "@srel")) {
    address += module_.address_of(relocation->symbol);
  } else if (const auto* const section = linked_.find(image.section_of(symbol))) {
    address += code_address(section->first) + symbol.entry.st_value;
  } else {
    throw unknown_operand(operand);
  }
  return frame_.constant(operand.text.starts_with("32@hi") ? address >> 32 : address);
}

Input Decoder::input(Immediate immediate, unsigned rows) {
  const auto& operand = next();
  Input input{.negated = operand.negated,
              .inverted = operand.inverted,
              .absolute = operand.absolute,
              .suffix = suffix_of(operand)};
  if (operand.kind == OperandKind::reg) {
    input.slot = register_slot(operand);
  } else if (operand.kind == OperandKind::constant) {
    input.slot = constant_slot(operand, rows);
  } else if (operand.kind == OperandKind::integer && rows <= 2) {
    input.slot = frame_.constant(static_cast<U64>(operand.integer), rows);
  } else if (operand.text.starts_with("32@lo(") || operand.text.starts_with("32@hi(")) {
    input.slot = relocated_slot(operand);
  } else if (rows <= 2) {
    input.slot = immediate_slot(operand, immediate, rows);
  } else {
    throw unknown_operand(operand);
  }
  if (rows > 4 && operand.reg && operand.reg->file == RegisterFile::uniform) {
    throw unknown_operand(operand);
  }
  return input;
}

Slot Decoder::source(unsigned rows) {
  const auto& operand = peek();
  const auto plain = input(Immediate::integer, rows);
  if (!plain.is_plain()) {
    throw unknown_operand(operand);
  }
  return plain.slot;
}

AddressOperand Decoder::narrow_pointer(const sass::Address& address, Address window) {
  AddressOperand pointer{.offset = static_cast<Word>(address.offset), .window = window};
  std::optional<Slot> base;
  if (!is_hardwired(address.base)) {
    base = frame_.of(*address.base);
  }
  if (!std::has_single_bit(static_cast<unsigned>(address.scale)) || address.is_wide) {
    throw unknown_form();
  }
  const auto uniform = is_hardwired(address.uniform) ? frame_.zeros() : frame_.of(*address.uniform);
  if (base && (address.scale != 1 || uniform != frame_.zeros())) {
    const auto bits = static_cast<U32>(std::countr_zero(static_cast<unsigned>(address.scale)));
    base = compute(vectorised<words::shift_add>(), {*base, uniform}, to_detail(words::Shift{bits}));
  } else if (uniform != frame_.zeros()) {
    base = uniform;
  }
  if (base) {
    pointer.base = AddressOperand::Base::row32;
    pointer.slot = *base;
  }
  return pointer;
}

AddressOperand Decoder::wide_pointer(const sass::Address& address) {
  if (address.scale != 1) {
    throw unknown_form();
  }
  AddressOperand pointer{.base = AddressOperand::Base::row_pair,
                         .slot = address.base ? frame_.of(*address.base) : frame_.zeros(),
                         .offset = static_cast<std::uint64_t>(address.offset)};
  const auto uniform = address.uniform ? frame_.of(*address.uniform) : frame_.zeros();
  if (pointer.slot == frame_.zeros()) {
    pointer.slot = uniform;
  } else if (address.is_narrow) {
    const auto base = std::exchange(pointer.slot, frame_.temporary(2));
    emit(vectorised_words<words::multiply_add_wide<U32>>(),
         {pointer.slot, base, frame_.constant(1), uniform});
  } else if (uniform != frame_.zeros()) {
    const auto base = std::exchange(pointer.slot, frame_.temporary(2));
    emit(vectorised_words<words::add_pairs>(), {pointer.slot, base, uniform});
  }
  return pointer;
}

// A descriptor only says how to cache.
AddressOperand Decoder::pointer(Address window) {
  const auto& operand = next();
  if (operand.kind != OperandKind::memory) {
    throw unknown_operand(operand);
  }
  return window == 0 ? wide_pointer(operand.address) : narrow_pointer(operand.address, window);
}

std::optional<AddressOperand> Decoder::indexed_constant() {
  const auto& operand = peek();
  const auto bank = static_cast<std::uint32_t>(operand.bank);
  if (operand.kind != OperandKind::constant || bank >= bank_count) {
    throw unknown_operand(operand);
  }
  if (is_hardwired(operand.address.base) && is_hardwired(operand.address.uniform)) {
    return std::nullopt;
  }
  banks_.mark_used(bank);
  return narrow_pointer(next().address, bank_address(bank));
}

}  // namespace twinptx::emulator::machine_code
