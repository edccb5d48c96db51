// shfl, vote, match, redux, elect and activemask (PTX ISA 9.7.9.6 and 9.7.13).
//
// The lanes that take part may stand at different instructions, each with its own registers.
#include "emulator/core/faults.h"
#include "emulator/ptx/decoder.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using CollectiveKind = Collective::Kind;

// What the lanes bring to a collective, laid out as a row.
struct Offers {
  std::array<Word, std::size_t{2} * warp_size> row{};
  Mask lanes = 0;
  Mask votes = 0;
};

bool is_vote(CollectiveKind kind) {
  return kind >= CollectiveKind::vote_all && kind <= CollectiveKind::ballot;
}

Offers collect_offers(std::span<const LaneGroup> groups) {
  Offers offers;
  for (const auto& group : groups) {
    const auto& collective = group.collective();
    const auto* frame = group.activation->frame();
    offers.lanes |= group.lanes;
    if (is_vote(collective.kind)) {
      offers.votes |= frame[collective.a] & group.lanes;
    } else if (collective.wide) {
      write_row<std::uint64_t>(offers.row.data(), 0, group.lanes, [&](unsigned lane) {
        return read_lane<std::uint64_t>(frame, collective.a, lane);
      });
    } else if (collective.kind < CollectiveKind::elect) {
      write_row<Word>(offers.row.data(), 0, group.lanes,
                      [&](unsigned lane) { return frame[collective.a + lane]; });
    }
  }
  return offers;
}

// The lane to read from, if it is within the segment.
std::optional<unsigned> shuffle_source(CollectiveKind kind, unsigned lane, Word b, Word c) {
  const Word segment = c >> 8 & 31;
  const Word bound = (lane & segment) | (c & 31 & ~segment);
  b &= 31;
  if (kind == CollectiveKind::shuffle_up) {
    return lane >= b + bound ? std::optional(lane - b) : std::nullopt;
  }
  const auto moved = kind == CollectiveKind::shuffle_down ? lane + b : lane ^ b;
  const auto source =
      kind == CollectiveKind::shuffle_index ? (lane & segment) | (b & ~segment) : moved;
  return source <= bound ? std::optional(source) : std::nullopt;
}

void report_mask(Warp& warp, const LaneGroup& group, Severity severity, std::string_view cause,
                 unsigned lane, std::string_view problem) {
  warp.grid->machine.findings.add(
      "collective-mask", severity, warp.grid->kernel.info.name, group.pc->site, nullptr, [&] {
        return Finding{.cause = std::string(cause),
                       .message = fmt::format("{} runs `{}` with the mask {:#010x}, {}",
                                              describe_thread(warp, lane), group.pc->site->opcode,
                                              group.members, problem),
                       .hint =
                           "let all lanes of the mask run the call, or take the mask from "
                           "__ballot_sync before they part"};
      });
}

// Reductions over a part of a warp often shift in lanes from beyond their mask, and ignore them.
void check_source(Warp& warp, const LaneGroup& group, unsigned lane, unsigned source) {
  const bool named = (group.members & lane_bit(source)) != 0;
  if (!group.pc->site->in_library &&
      (named || group.collective().kind >= CollectiveKind::shuffle_xor)) {
    report_mask(
        warp, group, (warp.bypassing & lane_bit(source)) != 0 ? Severity::error : Severity::warning,
        "absent-source", lane,
        fmt::format("and reads an undefined value from lane {}, which takes no part", source));
  }
}

void shuffle(Warp& warp, const LaneGroup& group, const Offers& offers) {
  const auto& collective = group.collective();
  auto* frame = group.activation->frame();
  Mask in_range = 0;
  for_each_lane(group.lanes, [&](unsigned lane) {
    const auto source = shuffle_source(collective.kind, lane, frame[collective.b + lane],
                                       frame[collective.c + lane]);
    if (source && (offers.lanes & lane_bit(*source)) == 0) {
      check_source(warp, group, lane, *source);
    }
    in_range |= source ? lane_bit(lane) : 0;
    frame[collective.value + lane] = offers.row[source.value_or(lane)];
  });
  write_predicate(frame, collective.predicate, group.lanes, in_range);
}

Mask lanes_like(const Offers& offers, unsigned lane, bool wide) {
  const auto* row = offers.row.data();
  return wide ? lanes_holding(row, 0, offers.lanes, read_lane<std::uint64_t>(row, 0, lane))
              : lanes_holding(row, 0, offers.lanes, row[lane]);
}

void deliver(Warp& warp, const LaneGroup& group, const Offers& offers) {
  const auto& collective = group.collective();
  auto* frame = group.activation->frame();
  const auto set_value = [&](Word value) {
    fill_row(frame, collective.value, group.lanes, value, false);
  };
  const auto set_predicate = [&](bool value) {
    write_predicate(frame, collective.predicate, group.lanes, value ? all_lanes : 0);
  };
  const auto first = first_lane(offers.lanes);
  switch (collective.kind) {
    case CollectiveKind::vote_all:
      set_predicate(offers.votes == offers.lanes);
      break;
    case CollectiveKind::vote_any:
      set_predicate(offers.votes != 0);
      break;
    case CollectiveKind::vote_uniform:
      set_predicate(offers.votes == 0 || offers.votes == offers.lanes);
      break;
    case CollectiveKind::ballot:
      set_value(offers.votes);
      break;
    case CollectiveKind::match_any:
      write_row<Word>(frame, collective.value, group.lanes,
                      [&](unsigned lane) { return lanes_like(offers, lane, collective.wide); });
      break;
    case CollectiveKind::match_all: {
      const bool same = lanes_like(offers, first, collective.wide) == offers.lanes;
      set_value(same ? offers.lanes : 0);
      set_predicate(same);
      break;
    }
    case CollectiveKind::reduce: {
      auto total = offers.row[first];
      for_each_lane(offers.lanes & ~lane_bit(first),
                    [&](unsigned lane) { total = collective.combine(total, offers.row[lane]); });
      set_value(total);
      break;
    }
    case CollectiveKind::elect:
      set_value(first);
      write_predicate(frame, collective.predicate, group.lanes, lane_bit(first));
      break;
    default:
      shuffle(warp, group, offers);
      break;
  }
}

template <class Value>
Value by_modifier(const Decoder& decoder,
                  std::initializer_list<std::pair<std::string_view, Value>> choices) {
  for (const auto& [modifier, value] : choices) {
    if (decoder.has(modifier) && decoder.has(".sync")) {
      return value;
    }
  }
  throw unknown_form();
}

// For the forms "d" and "d|p", whose last operand is the mask.
Collective collective_of(Decoder& decoder, CollectiveKind kind, std::size_t mask_operand) {
  const auto& results = decoder.operand(0).terms;
  const ptx::Term sink{.kind = ptx::Term::Kind::sink};
  return {.kind = kind,
          .members = decoder.source(mask_operand, ".b32"),
          .value = decoder.destination(0, ".b32"),
          .predicate = decoder.destination(results.size() > 1 ? results[1] : sink, ".pred")};
}

template <class T>
Word least(Word a, Word b) {
  return static_cast<T>(a) < static_cast<T>(b) ? a : b;
}

template <class T>
Word greatest(Word a, Word b) {
  return static_cast<T>(a) < static_cast<T>(b) ? b : a;
}

}  // namespace

void run_collective(Warp& warp, std::span<const LaneGroup> groups) {
  const auto& first = groups.front();
  const auto offers = collect_offers(groups);
  if (const auto absent = first.members & warp.bypassing & ~warp.live;
      absent != 0 && !first.pc->site->in_library) {
    report_mask(warp, first, Severity::warning, "absent-lane", first_lane(first.lanes),
                fmt::format("whose lanes {:#010x} pass it by and go on", absent));
  }
  if (first.collective().kind == CollectiveKind::whole_warp) {
    warp.pc = first.pc;
    warp.activation = first.activation;
    first.pc->action(warp, first.activation->frame(), offers.lanes);
    warp.grid->status |= first.pc->status;
  } else if (first.collective().kind != CollectiveKind::warp_barrier) {
    for (const auto& group : groups) {
      deliver(warp, group, offers);
    }
    // cooperative_groups lets one lane acquire a flag, and tells the others with a shuffle.
    if (first.pc->site->in_library) {
      share_clocks(warp, offers.lanes);
    }
  } else if (warp.grid->machine.settings.check_races) {
    order_warp(warp, offers.lanes);
  }
}

void decode_shuffle(Decoder& decoder) {
  auto collective =
      collective_of(decoder,
                    by_modifier<CollectiveKind>(decoder, {{".up", CollectiveKind::shuffle_up},
                                                          {".down", CollectiveKind::shuffle_down},
                                                          {".bfly", CollectiveKind::shuffle_xor},
                                                          {".idx", CollectiveKind::shuffle_index}}),
                    4);
  collective.a = decoder.source(1, ".b32");
  collective.b = decoder.source(2, ".b32");
  collective.c = decoder.source(3, ".b32");
  decoder.emit(collective);
}

void decode_vote(Decoder& decoder) {
  Collective collective{
      .kind = by_modifier<CollectiveKind>(decoder, {{".all", CollectiveKind::vote_all},
                                                    {".any", CollectiveKind::vote_any},
                                                    {".uni", CollectiveKind::vote_uniform},
                                                    {".ballot", CollectiveKind::ballot}}),
      .members = decoder.source(2, ".b32"),
      .a = decoder.source(1, ".pred")};
  collective.value = collective.predicate =
      decoder.destination(0, collective.kind == CollectiveKind::ballot ? ".b32" : ".pred");
  decoder.emit(collective);
}

void decode_match(Decoder& decoder) {
  auto collective = collective_of(
      decoder, decoder.has(".any") ? CollectiveKind::match_any : CollectiveKind::match_all, 2);
  collective.wide = decoder.has(".b64");
  collective.a = decoder.source(1, collective.wide ? ".b64" : ".b32");
  decoder.emit(collective);
}

void decode_reduce(Decoder& decoder) {
  if (decoder.has(".f32")) {
    throw unknown_form();
  }
  const bool is_signed = decoder.has(".s32");
  auto collective = collective_of(decoder, CollectiveKind::reduce, 2);
  collective.a = decoder.source(1, ".b32");
  collective.combine = by_modifier<Word (*)(Word, Word)>(
      decoder, {{".add", [](Word a, Word b) { return a + b; }},
                {".and", [](Word a, Word b) { return a & b; }},
                {".or", [](Word a, Word b) { return a | b; }},
                {".xor", [](Word a, Word b) { return a ^ b; }},
                {".min", is_signed ? least<std::int32_t> : least<Word>},
                {".max", is_signed ? greatest<std::int32_t> : greatest<Word>}});
  decoder.emit(collective);
}

void decode_elect(Decoder& decoder) {
  decoder.emit(collective_of(decoder, CollectiveKind::elect, 1));
}

void decode_active_mask(Decoder& decoder) {
  decoder.emit([slot = decoder.destination(0, ".b32")](Warp&, Word* frame, Mask mask) {
    fill_row(frame, slot, mask, mask, false);
  });
}

}  // namespace twinptx::emulator
