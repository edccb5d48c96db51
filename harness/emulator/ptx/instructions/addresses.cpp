// cvta, isspacep and the instructions that change the stack (PTX ISA 9.7.9 and 9.7.17).
#include "emulator/core/calls.h"
#include "emulator/core/simd.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

TWINPTX_VECTOR_CODE void move_address(const Operation& operation, Word* frame, Mask mask) {
  write_row<Address>(frame, operation.slots[0], mask, [&](unsigned lane) {
    return read_lane<Address>(frame, operation.slots[1], lane) + operation.detail;
  });
}

void test_window(const Operation& operation, Word* frame, Mask mask) {
  Mask inside = 0;
  for_each_lane(mask, [&](unsigned lane) {
    const auto address = read_lane<Address>(frame, operation.slots[1], lane);
    // The constant and parameter windows lie within the global one.
    const bool holds = operation.detail != 0 ? in_window(address, operation.detail)
                                             : !in_window(address, shared_window) &&
                                                   !in_window(address, local_window);
    inside |= holds ? lane_bit(lane) : 0;
  });
  write_predicate(frame, operation.slots[0], mask, inside);
}

// The lanes of an activation share one end of the stack, so each gets the largest size asked for.
void decode_alloca(Decoder& decoder) {
  const bool aligned = decoder.instruction().operands.size() > 2;
  decoder.emit([result = decoder.destination(0, ".u64"), size = decoder.source(1, ".u64"),
                alignment = std::max<std::uint64_t>(aligned ? decoder.term(2).value : 0, 16)](
                   Warp& warp, Word* frame, Mask mask) {
    std::uint64_t bytes = 0;
    for_each_lane(mask, [&](unsigned lane) {
      bytes = std::max(bytes, read_lane<std::uint64_t>(frame, size, lane));
    });
    const auto start = round_up(warp.activation->local_end, alignment);
    extend_stack(warp, *warp.activation, start + std::min<std::uint64_t>(bytes, all_lanes), mask);
    fill_row(frame, result, mask, start, true);
  });
}

}  // namespace

void decode_convert_address(Decoder& decoder) {
  const auto window = window_of(decoder.instruction());
  if (decoder.type() != ".u64") {
    throw unknown_form();
  }
  decoder.emit(Operation{.run = move_address,
                         .slots = {decoder.destination(0, ".u64"), decoder.source(1, ".u64")},
                         .detail = decoder.has(".to") ? 0 - window : window});
}

void decode_is_space(Decoder& decoder) {
  decoder.emit(Operation{.run = test_window,
                         .slots = {decoder.destination(0, ".pred"), decoder.source(1, ".u64")},
                         .detail = window_of(decoder.instruction())});
}

void decode_stack_change(Decoder& decoder) {
  const auto opcode = decoder.instruction().spelling;
  if (opcode.starts_with("alloca")) {
    decode_alloca(decoder);
  } else if (opcode.starts_with("stacksave")) {
    decoder.emit([slot = decoder.destination(0, ".u64")](Warp& warp, Word* frame, Mask mask) {
      fill_row(frame, slot, mask, warp.activation->local_end, true);
    });
  } else {
    decoder.emit([slot = decoder.source(0, ".u64")](Warp& warp, Word* frame, Mask mask) {
      auto& activation = *warp.activation;
      if (mask == activation.lanes) {  // otherwise the other lanes may still need the space
        std::uint64_t end = activation.local_base + activation.code->local_bytes;
        for_each_lane(mask, [&](unsigned lane) {
          end = std::max(end, read_lane<std::uint64_t>(frame, slot, lane));
        });
        activation.local_end =
            static_cast<Word>(std::min<std::uint64_t>(end, activation.local_end));
      }
    });
  }
}

}  // namespace twinptx::emulator
