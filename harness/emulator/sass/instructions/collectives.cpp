// What lanes and warps do together.
//
// A shuffle or a vote has no mask: it takes the lanes that run it, and ptxas has put a WARPSYNC
// before it where they might be apart. Only between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE do lanes
// that stand at different instructions take part, as in PTX.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/exchanges.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

bool next_is_uniform(const Decoder& decoder) {
  const auto& reg = decoder.peek().reg;
  return reg &&
         (reg->file == RegisterFile::uniform || reg->file == RegisterFile::uniform_predicate);
}

void emit_exchange(Decoder& decoder, Collective collective) {
  collective.kind = Collective::Kind::exchange;
  collective.among_active = !decoder.collective_members;
  collective.members = decoder.collective_members.value_or(0);
  decoder.emit(collective);
}

Slot masked(Decoder& decoder, Slot slot, U32 shift, U32 mask) {
  if (const auto value = decoder.frame().value_of(slot)) {
    return decoder.frame().constant(*value >> shift & mask);
  }
  const auto shifted = decoder.compute(vectorised<movement::part_of<U32, U32>>(), {slot},
                                       to_detail(words::Shift{shift}));
  return decoder.compute(vectorised<bitwise::bit_and<U32>>(),
                         {shifted, decoder.frame().constant(mask)});
}

Collective::Kind take_barrier_kind(Decoder& decoder) {
  using enum Collective::Kind;
  constexpr Collective::Kind plain[] = {barrier, barrier_arrive};
  constexpr Collective::Kind reductions[] = {barrier_count, barrier_and, barrier_or};
  if (decoder.take("RED")) {
    return reductions[decoder.require_one_of({"POPC", "AND", "OR"})];
  }
  return plain[decoder.require_one_of({"SYNC", "ARV"})];
}

// A reduction leaves its result for B2R: a row with the count, or its first word as a predicate.
Slot barrier_result(Decoder& decoder, bool is_count) {
  return decoder.frame().hidden(is_count ? "barrier count" : "barrier verdict");
}

}  // namespace

void decode_shuffle(Decoder& decoder) {
  constexpr Exchange modes[] = {shuffle_up, shuffle_down, shuffle_xor, shuffle_index};
  Collective collective{.exchange = modes[decoder.require_one_of({"UP", "DOWN", "BFLY", "IDX"})]};
  collective.predicate = decoder.predicate_result();
  collective.value = decoder.result();
  collective.a = decoder.source();
  collective.b = decoder.source();
  collective.c = decoder.source();
  emit_exchange(decoder, collective);
}

// Whatever the mode, the register gets the ballot.
void decode_vote(Decoder& decoder) {
  constexpr Exchange modes[] = {vote_all, vote_any, vote_uniform};
  const auto mode = modes[decoder.require_one_of({"ALL", "ANY", "EQ"})];
  const bool is_uniform = next_is_uniform(decoder);
  std::optional<Slot> ballot;
  if (!decoder.next_is_predicate()) {
    ballot = decoder.result();
  }
  const auto verdict = decoder.predicate_result();
  const auto votes = decoder.predicate();
  if (ballot) {
    emit_exchange(decoder, {.exchange = vote_ballot, .a = votes, .value = *ballot});
  }
  if (verdict != unused_predicate) {
    emit_exchange(decoder, {.exchange = mode, .a = votes, .predicate = verdict});
  }
  if (is_uniform && ballot) {
    decoder.emit_broadcast(*ballot);
  }
  if (is_uniform) {
    decoder.emit_broadcast(verdict, true);
  }
}

void decode_match(Decoder& decoder) {
  const bool matches_all = decoder.require_one_of({"ANY", "ALL"}) == 1;
  Collective collective{.exchange = matches_all ? match_all : match_any,
                        .wide = decoder.take("U64")};
  collective.predicate = matches_all ? decoder.predicate_result() : unused_predicate;
  collective.value = decoder.result();
  collective.a = collective.wide ? decoder.joined(decoder.source(2)) : decoder.source();
  emit_exchange(decoder, collective);
}

void decode_reduce(Decoder& decoder) {
  constexpr Exchange modes[][2] = {{reduce_and, reduce_and},
                                   {reduce_or, reduce_or},
                                   {reduce_xor, reduce_xor},
                                   {reduce_add, reduce_add},
                                   {reduce_min_unsigned, reduce_min_signed},
                                   {reduce_max_unsigned, reduce_max_signed}};
  const auto mode = decoder.take_one_of({"AND", "OR", "XOR", "SUM", "MIN", "MAX"}).value_or(0);
  Collective collective{.exchange = modes[mode][decoder.take("S32")]};
  collective.value = decoder.result();
  collective.a = decoder.source();
  emit_exchange(decoder, collective);
  decoder.emit_broadcast(collective.value);
}

// The last operand is a predicate that holds, or a mask of the lanes that are left out.
void decode_elect(Decoder& decoder) {
  Collective collective{.exchange = elect_leader};
  collective.predicate = decoder.predicate_result();
  collective.value = decoder.result();
  if (decoder.predicate() != true_predicate) {
    throw unknown_form();
  }
  emit_exchange(decoder, collective);
  decoder.emit_broadcast(collective.value);
}

// The label is that of the ENDCOLLECTIVE.
void decode_warp_sync(Decoder& decoder) {
  decoder.ignore({"EXCLUSIVE"});
  const auto members = decoder.take("ALL") ? decoder.frame().constant(all_lanes) : decoder.source();
  if (!decoder.take("COLLECTIVE")) {
    decoder.emit({.kind = Collective::Kind::warp_barrier, .members = members});
    return;
  }
  decoder.label();
  decoder.collective_members = decoder.frame().hidden("collective");
  decoder.emit_copy(*decoder.collective_members, members);
}

void decode_end_collective(Decoder& decoder) { decoder.collective_members.reset(); }

// As the whole of a collective region, it is __syncwarp.
void decode_nothing(Decoder& decoder) {
  if (decoder.collective_members && decoder.is_followed_by("ENDCOLLECTIVE") &&
      decoder.follows("WARPSYNC")) {
    decoder.emit({.kind = Collective::Kind::warp_barrier, .members = *decoder.collective_members});
  }
}

// One register that is named twice holds the number in its lower half and the count in its upper.
void decode_barrier(Decoder& decoder) {
  decoder.ignore({"DEFER_BLOCKING"});
  Collective collective{.kind = take_barrier_kind(decoder)};
  const bool is_register = decoder.peek().kind == OperandKind::reg;
  const auto number = decoder.source();
  const bool has_count = decoder.operands_left() > 0 && !decoder.next_is_predicate();
  const auto count = has_count ? decoder.source() : decoder.frame().zeros();
  collective.members = masked(decoder, number, 0, 0xf);
  collective.b = masked(decoder, count, is_register && count == number ? 16 : 0, 0xfff);
  if (collective.kind > Collective::Kind::barrier_arrive) {
    collective.a = decoder.predicate();
    collective.value = barrier_result(decoder, collective.kind == Collective::Kind::barrier_count);
  }
  decoder.emit(collective);
}

void decode_barrier_result(Decoder& decoder) {
  decoder.require_one_of({"RESULT"});
  decoder.emit_copy(decoder.result(), barrier_result(decoder, true));
  if (decoder.next_is_predicate()) {
    decoder.emit(bitwise::run_on_predicates<bitwise::identity>,
                 {decoder.predicate_result(), barrier_result(decoder, false)});
  }
}

}  // namespace twinptx::emulator::machine_code
