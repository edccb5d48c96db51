// ld, ldu and st (PTX ISA 9.7.9).
#include "emulator/semantics/memory/load_store.h"

#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

semantics::AccessRegisters access_registers(Decoder& decoder, std::size_t operand,
                                            Direction direction) {
  const auto type = decoder.type();
  const auto& terms = decoder.operand(operand).terms;
  const auto bytes = static_cast<unsigned>(type_bytes(type));
  semantics::AccessRegisters registers{.bytes = std::min(bytes, 8U), .is_signed = is_signed(type)};
  if (terms.size() * std::max(bytes / 8, 1U) > registers.slots.size()) {
    throw unknown_form();
  }
  for (const auto& term : terms) {
    const auto slot = decoder.data_slot(term, type, direction);
    registers.slots[registers.count++] = slot;
    if (bytes == 16) {
      registers.slots[registers.count++] = slot + upper_row_offset;
    }
  }
  return registers;
}

}  // namespace

void decode_load(Decoder& decoder) {
  const auto pointer = decoder.pointer(1);
  const auto registers = access_registers(decoder, 0, Direction::read);
  const auto& site =
      decoder.access_site(Direction::read, std::size_t{registers.count} * registers.bytes);
  decoder.emit(semantics::load_action(pointer, registers, site));
}

void decode_store(Decoder& decoder) {
  if (decoder.has(Modifier::async)) {
    decode_async_store(decoder);
    return;
  }
  const auto pointer = decoder.pointer(0);
  const auto registers = access_registers(decoder, 1, Direction::write);
  const auto& site =
      decoder.access_site(Direction::write, std::size_t{registers.count} * registers.bytes);
  decoder.emit(semantics::store_action(pointer, registers, site));
}

}  // namespace twinptx::emulator
