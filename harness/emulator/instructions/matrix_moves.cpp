// ldmatrix, stmatrix, wmma.load and wmma.store (PTX ISA 9.7.14).
//
// Each access counts as made by the lane whose register holds the element.
#include "emulator/access.h"
#include "ptx/lexer.h"

namespace twinptx::emulator {
namespace {

std::vector<Slot> fragment_slots(Decoder& decoder, bool loads, std::string_view type) {
  std::vector<Slot> slots;
  for (const auto& term : decoder.operand(loads ? 0 : 1).terms) {
    slots.push_back(loads ? decoder.destination(term, type) : decoder.source(term, type));
  }
  return slots;
}

void emit_for_whole_warp(Decoder& decoder, Action action) {
  decoder.emit({.kind = Meeting::Kind::whole_warp, .members = decoder.constant(all_lanes, ".b32")},
               std::move(action));
}

void move_element(Warp& warp, const Site& site, unsigned lane, Address address,
                  std::byte* element) {
  if (site.writes) {
    write_bytes(warp, site, lane, address, element);
  } else {
    std::memcpy(element, read_bytes(warp, site, lane, address), site.bytes);
  }
}

std::byte* lane_bytes(Word* frame, Slot slot, unsigned lane, std::size_t register_bytes) {
  return reinterpret_cast<std::byte*>(frame + slot) + lane * register_bytes;
}

struct MatrixMove {
  Pointer rows;  // lane 8m + r gives row r of matrix m
  std::vector<Slot> slots;
  bool transposes = false;
  const Site* row_site = nullptr;
  const Site* site = nullptr;
};

void move_matrices(const MatrixMove& move, Warp& warp, Word* frame, Mask mask) {
  std::array<Address, warp_size> rows{};
  for (unsigned lane = 0; lane < 8 * move.slots.size(); ++lane) {
    rows[lane] = address_of_lane(warp, frame, move.rows, lane);
    Span checked;
    locate(checked, warp, nullptr, {.offset = rows[lane]}, *move.row_site, lane_bit(lane));
  }
  for (std::size_t matrix = 0; matrix < move.slots.size(); ++matrix) {
    for_each_lane(mask, [&](unsigned lane) {
      auto* pair = lane_bytes(frame, move.slots[matrix], lane, sizeof(Word));
      const std::size_t major = lane / 4;
      const std::size_t minor = lane % 4 * 2;
      if (move.transposes) {
        move_element(warp, *move.site, lane, rows[8 * matrix + minor] + 2 * major, pair);
        move_element(warp, *move.site, lane, rows[8 * matrix + minor + 1] + 2 * major, pair + 2);
      } else {
        move_element(warp, *move.site, lane, rows[8 * matrix + major] + 2 * minor, pair);
      }
    });
  }
}

struct FragmentMove {
  Pointer matrix;
  std::vector<Slot> slots;
  FragmentLayout layout;
  Slot stride = 0;
  bool by_columns = false;
  std::size_t register_bytes = 0;
  const Site* site = nullptr;  // of one element, or one byte of smaller ones
};

void move_fragment(const FragmentMove& move, Warp& warp, Word* frame, Mask mask) {
  const std::size_t bits = move.layout.element_bits;
  const auto per_lane = move.layout.elements.size() / warp_size;
  for_each_lane(mask, [&](unsigned lane) {
    const auto start = address_of_lane(warp, frame, move.matrix, lane);
    const std::uint64_t stride = read_lane<Word>(frame, move.stride, lane);
    for (std::size_t at = 0; at < per_lane; at += std::max<std::size_t>(8 / bits, 1)) {
      const auto [row, column] = move.layout.elements[lane * per_lane + at];
      const auto index = move.by_columns ? column * stride + row : row * stride + column;
      const auto byte = at * bits / 8;
      move_element(
          warp, *move.site, lane, start + index * bits / 8,
          lane_bytes(frame, move.slots[byte / move.register_bytes], lane, move.register_bytes) +
              byte % move.register_bytes);
    }
  });
}

}  // namespace

void decode_matrix_move(Decoder& decoder) {
  const bool loads = decoder.instruction().opcode.starts_with("ld");
  const auto direction = loads ? Direction::read : Direction::write;
  const bool transposes = decoder.has(".trans");
  const MatrixMove move{decoder.pointer(loads ? 1 : 0), fragment_slots(decoder, loads, ".b32"),
                        transposes, &access_site(decoder, direction, 16),
                        &access_site(decoder, direction, transposes ? 2 : 4)};
  if (!decoder.has(".m8n8") || !decoder.has(".b16") || move.slots.size() > 4) {
    throw unknown_form();
  }
  emit_for_whole_warp(decoder, [move](Warp& warp, Word* frame, Mask mask) {
    move_matrices(move, warp, frame, mask);
  });
}

void decode_fragment_move(Decoder& decoder) {
  auto layout = fragment_layout(decoder.instruction());
  if (!layout) {
    throw unknown_form();
  }
  const bool loads = decoder.has(".load");
  const bool wide = layout->element_bits == 64;
  const bool by_columns = decoder.has(".col");
  const FragmentMove move{
      decoder.pointer(loads ? 1 : 0),
      fragment_slots(decoder, loads, wide ? ".b64" : ".b32"),
      *layout,
      decoder.instruction().operands.size() > 2
          ? decoder.source(2, ".u32")
          : decoder.constant(by_columns ? layout->rows : layout->columns, ".u32"),
      by_columns,
      wide ? 8U : 4U,
      &access_site(decoder, loads ? Direction::read : Direction::write,
                   std::max(layout->element_bits / 8, 1U))};
  if (layout->elements.size() * layout->element_bits !=
      move.slots.size() * move.register_bytes * 8 * warp_size) {
    throw unknown_form();
  }
  emit_for_whole_warp(decoder, [move](Warp& warp, Word* frame, Mask mask) {
    move_fragment(move, warp, frame, mask);
  });
}

}  // namespace twinptx::emulator
