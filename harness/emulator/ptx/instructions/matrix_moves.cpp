// ldmatrix, stmatrix, wmma.load and wmma.store (PTX ISA 9.7.14).
#include "emulator/semantics/memory/matrix_moves.h"

#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

// A load has its registers first and its address second, and a store the other way round.
AddressOperand matrix_address(Decoder& decoder, Direction direction) {
  return decoder.pointer(direction == Direction::read ? 1 : 0);
}

std::vector<Slot> matrix_slots(Decoder& decoder, Direction direction, Type type) {
  const auto& terms = decoder.operand(direction == Direction::read ? 0 : 1).terms;
  std::vector<Slot> slots;
  slots.reserve(terms.size());
  for (const auto& term : terms) {
    slots.push_back(decoder.data_slot(term, type, direction));
  }
  return slots;
}

}  // namespace

void decode_matrix_move(Decoder& decoder) {
  const auto& instruction = decoder.instruction();
  const auto direction =
      instruction.opcode == Opcode::ldmatrix ? Direction::read : Direction::write;
  auto& row_site = decoder.access_site(direction, 16);
  row_site.reach = Reach::shared;
  semantics::MatrixMove move{.rows = matrix_address(decoder, direction),
                             .slots = matrix_slots(decoder, direction, Type::b32),
                             .transposes = decoder.has(Modifier::trans),
                             .row_site = &row_site};
  move.site = &decoder.access_site(direction, move.transposes ? 2 : 4);
  if (!decoder.has(Modifier::m8n8) || !instruction.has(Type::b16) || move.slots.empty() ||
      move.slots.size() > 4) {
    throw unknown_form();
  }
  decoder.emit_for_whole_warp(semantics::matrix_move_action(move));
}

void decode_fragment_move(Decoder& decoder) {
  const auto layout = fragment_layout(decoder.instruction());
  if (!layout) {
    throw unknown_form();
  }
  const auto direction = decoder.has(Modifier::load) ? Direction::read : Direction::write;
  const auto register_type = layout->element_bits == 64 ? Type::b64 : Type::b32;
  const bool by_columns = decoder.has(Modifier::col);
  const auto line_length = by_columns ? layout->rows : layout->columns;
  const bool is_factor = decoder.has(Modifier::a) || decoder.has(Modifier::b);
  const bool is_shared = decoder.instruction().space == StateSpace::shared;
  const semantics::FragmentMove move{
      .matrix = matrix_address(decoder, direction),
      .slots = matrix_slots(decoder, direction, register_type),
      .layout = *layout,
      .stride = decoder.source_or(2, line_length, Type::u32),
      .by_columns = by_columns,
      .register_bytes = static_cast<std::size_t>(type_bytes(register_type)),
      .site = &decoder.access_site(direction, std::max(layout->element_bits / 8, 1U)),
      .by_whole_lines = is_shared && is_factor && layout->element_bits == 16};
  const auto bits_in_registers = move.slots.size() * move.register_bytes * 8 * warp_size;
  if (layout->elements.size() * layout->element_bits != bits_in_registers) {
    throw unknown_form();
  }
  decoder.emit_for_whole_warp(semantics::fragment_move_action(move));
}

}  // namespace twinptx::emulator
