// ldmatrix, stmatrix, wmma.load and wmma.store (PTX ISA 9.7.14).
//
// Which lane's register holds an element is no business of the program, so for the race check the
// warp makes the access as one: it comes after all that its lanes did before, and before the rest.
#include "emulator/core/access.h"
#include "emulator/core/collectives.h"
#include "emulator/core/faults.h"
#include "emulator/ptx/decoder.h"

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
  decoder.emit(
      {.kind = Collective::Kind::whole_warp, .members = decoder.constant(all_lanes, ".b32")},
      [move = std::move(action)](Warp& warp, Word* frame, Mask mask) {
        synchronize_lanes(warp, mask);
        move(warp, frame, mask);
        synchronize_lanes(warp, mask);
      });
}

std::byte* row_bytes(Word* frame, Slot slot) { return reinterpret_cast<std::byte*>(frame + slot); }

struct MatrixMove {
  AddressOperand rows;  // lane 8m + r gives row r of matrix m
  std::vector<Slot> slots;
  bool transposes = false;
  const Site* row_site = nullptr;
  const Site* site = nullptr;
};

void move_matrices(const MatrixMove& move, Warp& warp, Word* frame, Mask mask) {
  const Mask givers = all_lanes >> (warp_size - 8 * move.slots.size());
  for_each_access(warp, frame, move.rows, *move.row_site, givers,
                  [](const WarpAccess&) {});  // checks alignment
  std::array<Address, warp_size> rows{};
  for_each_lane(givers,
                [&](unsigned lane) { rows[lane] = address_of_lane(warp, frame, move.rows, lane); });
  for (std::size_t matrix = 0; matrix < move.slots.size(); ++matrix) {
    for (std::size_t half = 0; half < (move.transposes ? 2U : 1U); ++half) {
      const auto address = [&](std::size_t lane) {
        const auto major = lane / 4;
        const auto minor = lane % 4 * 2 + half;
        return move.transposes ? rows[8 * matrix + minor] + 2 * major
                               : rows[8 * matrix + major] + 2 * minor;
      };
      LaneBytes(row_bytes(frame, move.slots[matrix]) + 2 * half, sizeof(Word), *move.site)
          .move(warp, mask, {mask, address});
    }
  }
}

struct FragmentMove {
  AddressOperand matrix;
  std::vector<Slot> slots;
  FragmentLayout layout;
  Slot stride = 0;
  bool by_columns = false;
  std::size_t register_bytes = 0;
  const Site* site = nullptr;   // of one element, or one byte of smaller ones
  bool by_whole_lines = false;  // ptxas makes an ldmatrix of it
};

// The ISA asks for lines that start at multiples of 16 bytes or more. An H200 faults only where
// one of its own accesses is misaligned, and otherwise may move other elements.
void check_line_alignment(const FragmentMove& move, Warp& warp, unsigned lane, Address start,
                          std::uint64_t stride_bytes) {
  const auto& [rows, columns, bits, elements] = move.layout;
  const auto needed = std::min((move.by_columns ? rows : columns) * bits / 8, 16U);
  if ((start | stride_bytes) % needed == 0) {
    return;
  }
  Finding finding{.rule = Rule::misaligned,
                  .cause = Cause::matrix,
                  .values = findings::MisalignedMatrix{.thread = thread_of(warp, lane),
                                                       .opcode = std::string(move.site->opcode),
                                                       .address = address_in_space(start),
                                                       .stride_bytes = stride_bytes,
                                                       .alignment_bytes = needed}};
  const bool moves_pairs = bits >= 16 && elements.size() > warp_size &&
                           (move.by_columns ? elements[1].row - elements[0].row
                                            : elements[1].column - elements[0].column) == 1;
  if (move.by_whole_lines || (moves_pairs && start % (bits / 4) != 0)) {
    stop_launch(warp, Fault::misaligned_address, std::move(finding));
  }
  report(warp, Rule::misaligned, Severity::warning, *move.site, [&] { return finding; });
}

void move_fragment(const FragmentMove& move, Warp& warp, Word* frame, Mask mask) {
  const std::size_t bits = move.layout.element_bits;
  const auto per_lane = move.layout.elements.size() / warp_size;
  const auto start = address_of_lane(warp, frame, move.matrix, first_lane(mask));
  const std::uint64_t stride = read_lane<Word>(frame, move.stride, first_lane(mask));
  check_line_alignment(move, warp, first_lane(mask), start, stride * bits / 8);
  for (std::size_t at = 0; at < per_lane; at += std::max<std::size_t>(8 / bits, 1)) {
    const auto address = [&](std::size_t lane) {
      const auto [row, column] = move.layout.elements[lane * per_lane + at];
      return start + (move.by_columns ? column * stride + row : row * stride + column) * bits / 8;
    };
    const auto byte = at * bits / 8;
    LaneBytes(row_bytes(frame, move.slots[byte / move.register_bytes]) + byte % move.register_bytes,
              move.register_bytes, *move.site)
        .move(warp, mask, {mask, address});
  }
}

}  // namespace

void decode_matrix_move(Decoder& decoder) {
  const bool loads = decoder.instruction().spelling.starts_with("ld");
  const auto direction = loads ? Direction::read : Direction::write;
  const bool transposes = decoder.has(".trans");
  auto& row_site = access_site(decoder, direction, 16);
  row_site.reach = Reach::shared;
  const MatrixMove move{decoder.pointer(loads ? 1 : 0), fragment_slots(decoder, loads, ".b32"),
                        transposes, &row_site,
                        &access_site(decoder, direction, transposes ? 2 : 4)};
  if (!decoder.has(".m8n8") || !decoder.has(".b16") || move.slots.empty() ||
      move.slots.size() > 4) {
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
                   std::max(layout->element_bits / 8, 1U)),
      decoder.has(".shared") && layout->element_bits == 16 &&
          (decoder.has(".a") || decoder.has(".b"))};
  if (layout->elements.size() * layout->element_bits !=
      move.slots.size() * move.register_bytes * 8 * warp_size) {
    throw unknown_form();
  }
  emit_for_whole_warp(decoder, [move](Warp& warp, Word* frame, Mask mask) {
    move_fragment(move, warp, frame, mask);
  });
}

}  // namespace twinptx::emulator
