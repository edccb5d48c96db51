// shfl, vote, match, redux, elect and activemask (PTX ISA 9.7.9.6 and 9.7.13).
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/exchanges.h"

namespace twinptx::emulator {
namespace {

// The forms without ".sync" ended with sm_6x.
Exchange by_modifier(const Decoder& decoder,
                     std::initializer_list<std::pair<Modifier, Exchange>> choices) {
  for (const auto& [modifier, value] : choices) {
    if (decoder.has(modifier) && decoder.has(Modifier::sync)) {
      return value;
    }
  }
  throw unknown_form();
}

// For the forms "d" and "d|p", whose last operand is the mask.
Collective collective_of(Decoder& decoder, Exchange exchange, std::size_t mask_operand) {
  ptx::Term predicate{.kind = ptx::Term::Kind::sink};
  if (const auto& results = decoder.operand(0).terms; results.size() > 1) {
    predicate = results[1];
  }
  return {.kind = Collective::Kind::exchange,
          .exchange = exchange,
          .members = decoder.source(mask_operand, Type::b32),
          .value = decoder.destination(0, Type::b32),
          .predicate = decoder.destination(predicate, Type::pred)};
}

}  // namespace

void decode_shuffle(Decoder& decoder) {
  const auto exchange = by_modifier(decoder, {{Modifier::up, semantics::shuffle_up},
                                              {Modifier::down, semantics::shuffle_down},
                                              {Modifier::bfly, semantics::shuffle_xor},
                                              {Modifier::idx, semantics::shuffle_index}});
  auto collective = collective_of(decoder, exchange, 4);
  collective.a = decoder.source(1, Type::b32);
  collective.b = decoder.source(2, Type::b32);
  collective.c = decoder.source(3, Type::b32);
  decoder.emit(collective);
}

void decode_vote(Decoder& decoder) {
  Collective collective{
      .kind = Collective::Kind::exchange,
      .exchange = by_modifier(decoder, {{Modifier::all, semantics::vote_all},
                                        {Modifier::any, semantics::vote_any},
                                        {Modifier::uni, semantics::vote_uniform},
                                        {Modifier::ballot, semantics::vote_ballot}}),
      .members = decoder.source(2, Type::b32),
      .a = decoder.source(1, Type::pred)};
  const auto result_type = collective.exchange == semantics::vote_ballot ? Type::b32 : Type::pred;
  collective.value = decoder.destination(0, result_type);
  collective.predicate = collective.value;
  decoder.emit(collective);
}

void decode_match(Decoder& decoder) {
  auto collective = collective_of(
      decoder, decoder.has(Modifier::any) ? semantics::match_any : semantics::match_all, 2);
  collective.wide = decoder.instruction().has(Type::b64);
  collective.a = decoder.source(1, collective.wide ? Type::b64 : Type::b32);
  decoder.emit(collective);
}

void decode_reduce(Decoder& decoder) {
  if (decoder.instruction().has(Type::f32)) {
    throw unknown_form();
  }
  auto collective = collective_of(decoder, nullptr, 2);
  collective.a = decoder.source(1, Type::b32);
  Exchange least = semantics::reduce_min_unsigned;
  Exchange greatest = semantics::reduce_max_unsigned;
  if (decoder.instruction().has(Type::s32)) {
    least = semantics::reduce_min_signed;
    greatest = semantics::reduce_max_signed;
  }
  collective.exchange = by_modifier(decoder, {{Modifier::add, semantics::reduce_add},
                                              {Modifier::bit_and, semantics::reduce_and},
                                              {Modifier::bit_or, semantics::reduce_or},
                                              {Modifier::bit_xor, semantics::reduce_xor},
                                              {Modifier::min, least},
                                              {Modifier::max, greatest}});
  decoder.emit(collective);
}

void decode_elect(Decoder& decoder) {
  decoder.emit(collective_of(decoder, semantics::elect_leader, 1));
}

void decode_active_mask(Decoder& decoder) {
  decoder.emit([slot = decoder.destination(0, Type::b32)](Warp&, Word* frame, Mask mask) {
    fill_row(frame, slot, mask, mask, false);
  });
}

}  // namespace twinptx::emulator
