// mbarrier and cp.async.mbarrier.arrive (PTX ISA 9.7.13.15).
#include "emulator/semantics/memory/mbarrier.h"

#include "emulator/core/mbarriers.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

// An arrival releases and a test acquires, unless they are relaxed. Both do so for the whole
// cluster, whatever scope they name: CUTLASS signals other blocks with the default, which is .cta.
semantics::MbarrierOperand mbarrier_operand(Decoder& decoder, std::size_t index,
                                            Direction direction, bool is_ordered = true) {
  auto& site = decoder.access_site(direction, mbarrier_bytes);
  site.reach = Reach::shared;
  site.is_mbarrier = true;
  if (direction != Direction::write) {
    site.scope = Scope::cluster;
    site.is_used = direction == Direction::read;
    site.is_tested = direction == Direction::read;
  }
  is_ordered = is_ordered && !decoder.has(Modifier::relaxed);
  site.releases = is_ordered && direction == Direction::update;
  site.acquires = is_ordered && direction == Direction::read;
  // In machine code an arrival has one form for both.
  site.stays_in_block = direction != Direction::update;
  return {decoder.pointer(index), &site};
}

semantics::MbarrierCounts no_counts(Decoder& decoder) {
  const auto zero = decoder.constant(0, Type::u32);
  return {zero, zero, zero};
}

void decode_mbarrier_init(Decoder& decoder) {
  const auto count = decoder.source(1, Type::u32);
  decoder.emit(semantics::mbarrier_write(
      mbarrier_operand(decoder, 0, Direction::write), [count](const Word* frame, unsigned lane) {
        return pack_mbarrier({.expected = frame[count + lane], .pending = frame[count + lane]});
      }));
}

void decode_mbarrier_arrive(Decoder& decoder) {
  const auto state = decoder.destination(0, Type::b64);
  auto counts = no_counts(decoder);
  counts.drops = decoder.has(Modifier::arrive_drop);
  if (decoder.has(Modifier::expect_tx)) {
    counts.arrivals = decoder.constant(1, Type::u32);
    counts.expected_bytes = decoder.source(2, Type::u32);
  } else {
    counts.arrivals = decoder.source_or(2, 1, Type::u32);
  }
  decoder.emit(
      semantics::mbarrier_update(mbarrier_operand(decoder, 1, Direction::update), counts,
                                 [state](Word* frame, unsigned lane, Mask, std::uint64_t bits) {
                                   write_lane(frame, state, lane, bits);
                                 }));
}

// The copies have been waited for, so the arrival that it adds cancels the one that it makes.
void decode_arrival_for_copies(Decoder& decoder) {
  auto counts = no_counts(decoder);
  counts.arrivals = decoder.constant(decoder.has(Modifier::noinc) ? 1 : 0, Type::u32);
  decoder.emit(semantics::mbarrier_update(mbarrier_operand(decoder, 0, Direction::update), counts));
}

void decode_mbarrier_bytes(Decoder& decoder) {
  auto counts = no_counts(decoder);
  auto& bytes = decoder.has(Modifier::expect_tx) ? counts.expected_bytes : counts.completed_bytes;
  bytes = decoder.source(1, Type::u32);
  decoder.emit(
      semantics::mbarrier_update(mbarrier_operand(decoder, 0, Direction::update, false), counts));
}

// A try_wait whose answer nobody reads must not pass for a wait: on a GPU it may give up.
void decode_mbarrier_test(Decoder& decoder) {
  const auto done = decoder.destination(0, Type::pred);
  semantics::LaneBits state;
  if (decoder.has(Modifier::parity)) {
    state = [parity = decoder.source(2, Type::u32)](const Word* frame, unsigned lane) {
      return pack_mbarrier({.phase = (frame[parity + lane] & 1) != 0});
    };
  } else {
    state = [slot = decoder.source(2, Type::b64)](const Word* frame, unsigned lane) {
      return read_lane<std::uint64_t>(frame, slot, lane);
    };
  }
  const bool suspends = decoder.has(Modifier::try_wait) && decoder.use_of_result().is_read;
  decoder.emit(semantics::mbarrier_test(mbarrier_operand(decoder, 1, Direction::read), done,
                                        std::move(state), suspends));
}

void read_pending_count(const Operation& operation, Word* frame, Mask mask) {
  write_row<Word>(frame, operation.slots[0], mask, [&](unsigned lane) {
    return unpack_mbarrier(read_lane<std::uint64_t>(frame, operation.slots[1], lane)).pending;
  });
}

}  // namespace

void decode_mbarrier(Decoder& decoder) {
  if (decoder.has(Modifier::init)) {
    decode_mbarrier_init(decoder);
  } else if (decoder.instruction().opcode == Opcode::cp) {
    decode_arrival_for_copies(decoder);
  } else if (decoder.has(Modifier::arrive) || decoder.has(Modifier::arrive_drop)) {
    decode_mbarrier_arrive(decoder);
  } else if (decoder.has(Modifier::expect_tx) || decoder.has(Modifier::complete_tx)) {
    decode_mbarrier_bytes(decoder);
  } else if (decoder.has(Modifier::test_wait) || decoder.has(Modifier::try_wait)) {
    decode_mbarrier_test(decoder);
  } else if (decoder.has(Modifier::pending_count)) {
    const auto count = decoder.destination(0, Type::u32);
    decoder.emit(Operation{read_pending_count, {count, decoder.source(1, Type::b64)}});
  } else if (!decoder.has(Modifier::inval)) {
    throw unknown_form();
  }
}

}  // namespace twinptx::emulator
