// cvta, isspacep, mapa, getctarank and the instructions that change the stack (PTX ISA 9.7.9
// and 9.7.17).
#include "emulator/semantics/memory/addresses.h"

#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {

void decode_convert_address(Decoder& decoder) {
  if (decoder.type() != Type::u64) {
    throw unknown_form();
  }
  auto distance = window_of(decoder.instruction().space);
  if (decoder.has(Modifier::to)) {
    distance = 0 - distance;
  }
  const auto result = decoder.destination(0, Type::u64);
  decoder.emit(semantics::move_address(result, decoder.source(1, Type::u64), distance));
}

void decode_is_space(Decoder& decoder) {
  const auto result = decoder.destination(0, Type::pred);
  const auto address = decoder.source(1, Type::u64);
  if (decoder.has(Modifier::shared) || decoder.has(Modifier::shared_cta)) {
    decoder.emit(semantics::test_own_shared_address(result, address));
    return;
  }
  decoder.emit(semantics::test_address(result, address, window_of(decoder.instruction().space)));
}

void decode_map_address(Decoder& decoder) {
  const auto type = decoder.type();
  if (type != Type::u32 && type != Type::u64) {
    throw unknown_form();
  }
  const auto result = decoder.destination(0, type);
  const auto address = decoder.source(1, type);
  decoder.emit(
      semantics::map_to_block(result, address, decoder.source(2, Type::u32), type == Type::u64));
}

void decode_address_rank(Decoder& decoder) {
  const auto type = decoder.type();
  if (type != Type::u32 && type != Type::u64) {
    throw unknown_form();
  }
  const auto result = decoder.destination(0, Type::u32);
  decoder.emit(semantics::rank_of_address(result, decoder.source(1, type), type == Type::u64));
}

void decode_alloca(Decoder& decoder) {
  const auto result = decoder.destination(0, Type::u64);
  const auto size = decoder.source(1, Type::u64);
  std::uint64_t alignment = 16;
  if (decoder.instruction().operands.size() > 2) {
    alignment = std::max<std::uint64_t>(alignment, decoder.term(2).value);
  }
  decoder.emit(semantics::stack_allocate(result, size, alignment));
}

void decode_stack_save(Decoder& decoder) {
  decoder.emit(semantics::stack_save(decoder.destination(0, Type::u64)));
}

void decode_stack_restore(Decoder& decoder) {
  decoder.emit(semantics::stack_restore(decoder.source(0, Type::u64)));
}

}  // namespace twinptx::emulator
