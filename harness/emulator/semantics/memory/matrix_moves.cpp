#include "emulator/semantics/memory/matrix_moves.h"

#include <cassert>

#include "emulator/core/access.h"
#include "emulator/core/collectives.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator::semantics {
namespace {

std::byte* row_bytes(Word* frame, Slot slot) { return reinterpret_cast<std::byte*>(frame + slot); }

void move_matrices(const MatrixMove& move, Warp& warp, Word* frame, Mask mask) {
  const Mask address_lanes = all_lanes >> (warp_size - 8 * move.slots.size());
  for_each_access(warp, frame, move.rows, *move.row_site, address_lanes,
                  [](const WarpAccess&) {});  // checks alignment
  std::array<Address, warp_size> rows{};
  for_each_lane(address_lanes,
                [&](unsigned lane) { rows[lane] = address_of_lane(warp, frame, move.rows, lane); });
  // The halves of a register are neighbours in memory, unless the matrix is transposed.
  const std::size_t parts = move.transposes ? 2 : 1;
  for (std::size_t matrix = 0; matrix < move.slots.size(); ++matrix) {
    for (std::size_t half = 0; half < parts; ++half) {
      const auto address = [&](std::size_t lane) {
        const auto major = lane / 4;
        const auto minor = lane % 4 * 2 + half;
        if (move.transposes) {
          return rows[8 * matrix + minor] + 2 * major;
        }
        return rows[8 * matrix + major] + 2 * minor;
      };
      LaneBytes(row_bytes(frame, move.slots[matrix]) + 2 * half, sizeof(Word), *move.site)
          .move(warp, mask, {mask, address});
    }
  }
}

// Whether a lane's first two elements are neighbours in memory, which a GPU moves in one access.
bool moves_pairs(const FragmentMove& move) {
  const auto& elements = move.layout.elements;
  if (move.layout.element_bits < 16 || elements.size() <= warp_size) {
    return false;
  }
  if (move.by_columns) {
    return elements[1].row == elements[0].row + 1;
  }
  return elements[1].column == elements[0].column + 1;
}

// The ISA asks for lines that start at multiples of 16 bytes or more. An H200 faults only where
// one of its own accesses is misaligned, and otherwise may move other elements.
void check_line_alignment(const FragmentMove& move, Warp& warp, unsigned lane, Address start,
                          std::uint64_t stride_bytes) {
  const auto bits = move.layout.element_bits;
  const auto line_length = move.by_columns ? move.layout.rows : move.layout.columns;
  const auto needed = std::min(line_length * bits / 8, 16U);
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
  if (move.by_whole_lines || (moves_pairs(move) && start % (bits / 4) != 0)) {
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
      const auto index = move.by_columns ? column * stride + row : row * stride + column;
      return start + index * bits / 8;
    };
    const auto byte = at * bits / 8;
    LaneBytes(row_bytes(frame, move.slots[byte / move.register_bytes]) + byte % move.register_bytes,
              move.register_bytes, *move.site)
        .move(warp, mask, {mask, address});
  }
}

}  // namespace

Action matrix_move_action(const MatrixMove& move) {
  assert(!move.slots.empty() && 8 * move.slots.size() <= warp_size);
  return [move](Warp& warp, Word* frame, Mask mask) {
    synchronize_lanes(warp, mask);
    move_matrices(move, warp, frame, mask);
    synchronize_lanes(warp, mask);
  };
}

Action fragment_move_action(const FragmentMove& move) {
  return [move](Warp& warp, Word* frame, Mask mask) {
    synchronize_lanes(warp, mask);
    move_fragment(move, warp, frame, mask);
    synchronize_lanes(warp, mask);
  };
}

}  // namespace twinptx::emulator::semantics
