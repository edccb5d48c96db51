// Barriers in shared memory. From sm_90 on, core/mbarriers.h has their bits. Before it, bit 63 is
// the phase, bits 32 to 62 are minus the arrivals that are pending, and the lower word is 2^30 less
// those that a phase expects. So an arrival adds 1, and the last one carries into the phase.

#include "emulator/semantics/memory/mbarrier.h"

#include "emulator/core/access.h"
#include "emulator/core/async_copies.h"
#include "emulator/core/mbarriers.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/atomic_access.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr U64 phase_bit = U64{1} << 63;

MbarrierOperand mbarrier_at(Decoder& decoder, const AddressOperand& pointer, bool reads,
                            bool writes) {
  auto& site = decoder.access_site(reads, writes, mbarrier_bytes);
  site.reach = Reach::shared;
  site.scope = Scope::cluster;
  site.is_tested = !writes;
  site.is_mbarrier = true;
  site.stays_in_block = !reads || !writes;
  return {pointer, &site};
}

// In A1T0, A is followed by the arrivals and T by the bytes that are expected. R stands for the
// register, and X for as many bytes that have come. With none, it is A1TR. A0T1 announces the byte
// that ARRIVES.TRANSCNT brings, and the two cancel.
MbarrierCounts counts_of_form(Decoder& decoder, Slot operand) {
  const auto zero = decoder.frame().zeros();
  const auto one = decoder.frame().constant(1);
  const MbarrierCounts forms[] = {{zero, zero, zero},    {one, zero, zero},
                                  {operand, zero, zero}, {zero, operand, zero},
                                  {zero, zero, operand}, {one, operand, zero}};
  auto counts = forms[decoder.take_one_of({"A0T1", "A1T0", "ART0", "A0TR", "A0TX"}).value_or(5)];
  counts.drops = decoder.take("OPTOUT");
  return counts;
}

// With .TMASK, each lane learns the upper word from before the first of them, and which lanes took
// part.
void decode_arrival(Decoder& decoder) {
  decoder.ignore({"RED"});
  const bool gives_lanes = decoder.take("TMASK");
  const auto state = decoder.result(2);
  const auto pointer = decoder.pointer(shared_window);
  const auto counts = counts_of_form(decoder, decoder.source());
  const auto keep = [=](Word* frame, unsigned lane, Mask lanes, U64 bits) {
    if (gives_lanes && lane != first_lane(lanes)) {
      bits = read_pair(frame, state, first_lane(lanes));
    }
    write_pair(frame, state, lane, gives_lanes ? (bits & ~low_bits(32)) | lanes : bits);
  };
  decoder.emit(mbarrier_update(mbarrier_at(decoder, pointer, true, true), counts, keep));
}

// The highest bit of the register is the phase that is waited for.
void decode_phase_check(Decoder& decoder) {
  const bool is_try = decoder.take("TRYWAIT");
  const auto done = decoder.predicate_result();
  const auto pointer = decoder.pointer(shared_window);
  const auto state = [phase = decoder.source()](const Word* frame, unsigned lane) {
    return U64{frame[phase + lane]} << 32;
  };
  decoder.emit(mbarrier_test(mbarrier_at(decoder, pointer, true, false), done, state,
                             is_try && done != unused_predicate));
}

void decode_initialization(Decoder& decoder) {
  decoder.require_one_of({"64"});
  if (decoder.next().text != "URZ") {
    throw unknown_form();
  }
  const auto pointer = decoder.pointer(shared_window);
  const auto bits = [value = decoder.source(2)](const Word* frame, unsigned lane) {
    return read_pair(frame, value, lane);
  };
  decoder.emit(mbarrier_write(mbarrier_at(decoder, pointer, false, true), bits));
}

void emit_arrival_before_sm_90(Decoder& decoder, const MbarrierOperand& barrier) {
  const auto unused = decoder.frame().zeros();
  decoder.emit(atomic_action({.pointer = barrier.pointer,
                              .site = barrier.site,
                              .function = arrive_before_sm_90,
                              .bytes = mbarrier_bytes,
                              .elements = {{.b = unused, .c = unused}}}));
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
  const auto barrier = mbarrier_at(decoder, pointer, true, true);
  if (decoder.capability() < 90) {
    emit_arrival_before_sm_90(decoder, barrier);
  } else if (decoder.require_one_of({"TRANSCNT", "ARVCNT"}) == 1) {
    const auto zero = decoder.frame().zeros();
    decoder.emit(mbarrier_update(barrier, {decoder.frame().constant(1), zero, zero}));
  }
}

}  // namespace twinptx::emulator::machine_code
