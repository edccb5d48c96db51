// shfl, vote, match, redux, elect and activemask (PTX ISA 9.7.9.6 and 9.7.13).
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/exchanges.h"

namespace twinptx::emulator {
namespace {

Exchange by_modifier(const Decoder& decoder,
                     std::initializer_list<std::pair<std::string_view, Exchange>> choices) {
  for (const auto& [modifier, value] : choices) {
    if (decoder.has(modifier) && decoder.has(".sync")) {
      return value;
    }
  }
  throw unknown_form();
}

// For the forms "d" and "d|p", whose last operand is the mask.
Collective collective_of(Decoder& decoder, Exchange exchange, std::size_t mask_operand) {
  const auto& results = decoder.operand(0).terms;
  const ptx::Term sink{.kind = ptx::Term::Kind::sink};
  return {.kind = Collective::Kind::exchange,
          .exchange = exchange,
          .members = decoder.source(mask_operand, ".b32"),
          .value = decoder.destination(0, ".b32"),
          .predicate = decoder.destination(results.size() > 1 ? results[1] : sink, ".pred")};
}

}  // namespace

void decode_shuffle(Decoder& decoder) {
  auto collective = collective_of(decoder,
                                  by_modifier(decoder, {{".up", semantics::shuffle_up},
                                                        {".down", semantics::shuffle_down},
                                                        {".bfly", semantics::shuffle_xor},
                                                        {".idx", semantics::shuffle_index}}),
                                  4);
  collective.a = decoder.source(1, ".b32");
  collective.b = decoder.source(2, ".b32");
  collective.c = decoder.source(3, ".b32");
  decoder.emit(collective);
}

void decode_vote(Decoder& decoder) {
  Collective collective{.kind = Collective::Kind::exchange,
                        .exchange = by_modifier(decoder, {{".all", semantics::vote_all},
                                                          {".any", semantics::vote_any},
                                                          {".uni", semantics::vote_uniform},
                                                          {".ballot", semantics::vote_ballot}}),
                        .members = decoder.source(2, ".b32"),
                        .a = decoder.source(1, ".pred")};
  collective.value = collective.predicate =
      decoder.destination(0, collective.exchange == semantics::vote_ballot ? ".b32" : ".pred");
  decoder.emit(collective);
}

void decode_match(Decoder& decoder) {
  auto collective =
      collective_of(decoder, decoder.has(".any") ? semantics::match_any : semantics::match_all, 2);
  collective.wide = decoder.has(".b64");
  collective.a = decoder.source(1, collective.wide ? ".b64" : ".b32");
  decoder.emit(collective);
}

void decode_reduce(Decoder& decoder) {
  if (decoder.has(".f32")) {
    throw unknown_form();
  }
  const bool is_signed = decoder.has(".s32");
  auto collective = collective_of(decoder, nullptr, 2);
  collective.a = decoder.source(1, ".b32");
  collective.exchange = by_modifier(
      decoder,
      {{".add", semantics::reduce_add},
       {".and", semantics::reduce_and},
       {".or", semantics::reduce_or},
       {".xor", semantics::reduce_xor},
       {".min", is_signed ? semantics::reduce_min_signed : semantics::reduce_min_unsigned},
       {".max", is_signed ? semantics::reduce_max_signed : semantics::reduce_max_unsigned}});
  decoder.emit(collective);
}

void decode_elect(Decoder& decoder) {
  decoder.emit(collective_of(decoder, semantics::elect_leader, 1));
}

void decode_active_mask(Decoder& decoder) {
  decoder.emit([slot = decoder.destination(0, ".b32")](Warp&, Word* frame, Mask mask) {
    fill_row(frame, slot, mask, mask, false);
  });
}

}  // namespace twinptx::emulator
