// Barriers in shared memory. ptxas builds their 64 bits itself, so those are known:
//
//   before sm_90  bit 63 the phase, bits 32 to 62 minus the arrivals that are pending, and in the
//                 lower word 2^30 less those that a phase expects
//   from sm_90    bit 63 the phase, bits 43 to 62 minus those that are pending, bits 1 to 20 minus
//                 those that a phase expects, and between them the bytes of bulk copies
//
// So an arrival adds 1, and the last one carries into the phase.

#include "emulator/core/access.h"
#include "emulator/core/async_copies.h"
#include "emulator/sass/instructions/families.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr U64 phase_bit = U64{1} << 63;
constexpr unsigned pending_shift = 43;
constexpr unsigned count_bits = 20;

// With `drops`, later phases expect `count` fewer.
U64 after_arrivals(U64 barrier, U32 count, bool drops) {
  if (drops) {
    constexpr U64 expected_bits = low_bits(count_bits) << 1;
    barrier = (barrier & ~expected_bits) | ((barrier + (U64{count} << 1)) & expected_bits);
  }
  const U64 next = barrier + (U64{count} << pending_shift);
  if (((next ^ barrier) & phase_bit) == 0) {
    return next;
  }
  return next | (barrier >> 1 & low_bits(count_bits)) << pending_shift;
}

// Gets a lane's barrier, and gives its new value.
using BarrierChange = std::function<U64(U64 barrier, Word* frame, unsigned lane, Mask lanes)>;

void emit_change(Decoder& decoder, const AddressOperand& pointer, bool reads, bool writes,
                 BarrierChange each_lane) {
  auto& site = decoder.access_site(reads, writes, sizeof(U64));
  site.reach = Reach::shared;
  site.scope = Scope::block;
  site.is_tested = !writes;
  decoder.emit([pointer, &site, change = std::move(each_lane)](Warp& warp, Word* frame, Mask mask) {
    for_each_access(warp, frame, pointer, site, mask, [&](const WarpAccess& access) {
      observe(warp, access, site);
      for_each_lane(access.lanes, [&](unsigned lane) {
        U64 barrier = 0;
        std::memcpy(&barrier, access.at(lane), sizeof barrier);
        barrier = change(barrier, frame, lane, access.lanes);
        std::memcpy(access.at(lane), &barrier, sizeof barrier);
      });
      warp.worker->progress += U64{site.writes};
    });
  });
}

// A1T0 is one arrival and no bytes, and ART0 takes the arrivals from a register. A0T1 announces the
// one that ARRIVES.TRANSCNT makes, and the two cancel. With .TMASK, each lane learns the upper word
// from before the first of them, and which lanes took part.
void decode_arrival(Decoder& decoder) {
  decoder.ignore({"RED"});
  const bool drops = decoder.take("OPTOUT");
  const bool gives_lanes = decoder.take("TMASK");
  const auto form = decoder.require_one_of({"A0T1", "A1T0", "ART0"});
  const auto state = decoder.result(2);
  const auto pointer = decoder.pointer(shared_window);
  const auto operand = decoder.source();
  const auto count = form == 2 ? operand : decoder.frame().constant(form);
  emit_change(
      decoder, pointer, true, true, [=](U64 barrier, Word* frame, unsigned lane, Mask lanes) {
        const U64 next = after_arrivals(barrier, frame[count + lane], drops);
        if (gives_lanes && lane != first_lane(lanes)) {
          barrier = read_pair(frame, state, first_lane(lanes));
        }
        write_pair(frame, state, lane, gives_lanes ? (barrier & ~low_bits(32)) | lanes : barrier);
        return next;
      });
}

// The highest bit of the register is the phase that is waited for.
void decode_phase_check(Decoder& decoder) {
  decoder.ignore({"TRYWAIT"});
  const auto done = decoder.predicate_result();
  const auto pointer = decoder.pointer(shared_window);
  const auto phase = decoder.source();
  emit_change(decoder, pointer, true, false, [=](U64 barrier, Word* frame, unsigned lane, Mask) {
    write_predicate(frame, done, lane_bit(lane),
                    in_all_lanes(frame[phase + lane] >> 31 != barrier >> 63));
    return barrier;
  });
}

void decode_initialization(Decoder& decoder) {
  decoder.require_one_of({"64"});
  if (decoder.next().text != "URZ") {
    throw unknown_form();
  }
  const auto pointer = decoder.pointer(shared_window);
  const auto value = decoder.source(2);
  emit_change(decoder, pointer, false, true,
              [=](U64, Word* frame, unsigned lane, Mask) { return read_pair(frame, value, lane); });
}

}  // namespace

U64 arrive_before_sm_90(U64 old, U64 /*b*/, U64 /*c*/, bool /*shared*/) {
  const U64 next = old + (U64{1} << 32);
  if (((next ^ old) & phase_bit) == 0) {
    return next;
  }
  return next | ((old - (1 << 30)) & low_bits(31)) << 32;
}

void decode_mbarrier(Decoder& decoder) {
  decoder.ignore({"TRANS64"});
  switch (decoder.require_one_of({"ARRIVE", "PHASECHK", "EXCH", "CCTL"})) {
    case 0:
      decode_arrival(decoder);
      break;
    case 1:
      decode_phase_check(decoder);
      break;
    case 2:
      decode_initialization(decoder);
      break;
    default:  // mbarrier.inval
      decoder.require_one_of({"IV"});
      decoder.pointer(shared_window);
      break;
  }
}

// The thread's copies end here, and then it arrives.
void decode_arrive_for_copies(Decoder& decoder) {
  decoder.require_one_of({"LDGSTSBAR"});
  decoder.require_one_of({"64"});
  const auto pointer = decoder.pointer(shared_window);
  decoder.emit([](Warp& warp, Word*, Mask mask) { finish_async_copies(warp, mask); });
  if (decoder.capability() < 90) {
    emit_change(decoder, pointer, true, true, [](U64 barrier, Word*, unsigned, Mask) {
      return arrive_before_sm_90(barrier, 0, 0, true);
    });
  } else if (decoder.require_one_of({"TRANSCNT", "ARVCNT"}) == 1) {
    emit_change(decoder, pointer, true, true, [](U64 barrier, Word*, unsigned, Mask) {
      return after_arrivals(barrier, 1, false);
    });
  }
}

}  // namespace twinptx::emulator::machine_code
