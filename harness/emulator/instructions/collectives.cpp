// shfl, vote, match, redux, elect and activemask (PTX ISA 9.7.9.6 and 9.7.13).
//
// The lanes that take part may stand at different instructions, each with its own registers.
#include "emulator/decoder.h"
#include "emulator/faults.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using Collective = Meeting::Kind;

// What the lanes bring to a collective, laid out as a row.
struct Offers {
  std::array<Word, std::size_t{2} * warp_size> row{};
  Mask lanes = 0;
  Mask votes = 0;
};

bool is_vote(Collective kind) { return kind >= Collective::vote_all && kind <= Collective::ballot; }

Offers collect_offers(std::span<const Group> groups) {
  Offers offers;
  for (const auto& group : groups) {
    const auto& meeting = group.meeting();
    const auto* frame = group.activation->frame();
    offers.lanes |= group.lanes;
    if (is_vote(meeting.kind)) {
      offers.votes |= frame[meeting.a] & group.lanes;
    } else if (meeting.wide) {
      write_row<std::uint64_t>(offers.row.data(), 0, group.lanes, [&](unsigned lane) {
        return read_lane<std::uint64_t>(frame, meeting.a, lane);
      });
    } else if (meeting.kind < Collective::elect) {
      write_row<Word>(offers.row.data(), 0, group.lanes,
                      [&](unsigned lane) { return frame[meeting.a + lane]; });
    }
  }
  return offers;
}

// The lane to read from, if it is within the segment.
std::optional<unsigned> shuffle_source(Collective kind, unsigned lane, Word b, Word c) {
  const Word segment = c >> 8 & 31;
  const Word bound = (lane & segment) | (c & 31 & ~segment);
  b &= 31;
  if (kind == Collective::shuffle_up) {
    return lane >= b + bound ? std::optional(lane - b) : std::nullopt;
  }
  const auto moved = kind == Collective::shuffle_down ? lane + b : lane ^ b;
  const auto source = kind == Collective::shuffle_index ? (lane & segment) | (b & ~segment) : moved;
  return source <= bound ? std::optional(source) : std::nullopt;
}

void report_mask(Warp& warp, const Group& group, Severity severity, std::string_view cause,
                 unsigned lane, std::string_view problem) {
  warp.grid->machine.findings.add(
      "collective-mask", severity, warp.grid->kernel.info.name, group.step->site, nullptr, [&] {
        return Finding{.cause = std::string(cause),
                       .message = fmt::format("{} runs `{}` with the mask {:#010x}, {}",
                                              describe_thread(warp, lane), group.step->site->opcode,
                                              group.members, problem),
                       .hint =
                           "let all lanes of the mask run the call, or take the mask from "
                           "__ballot_sync before they part"};
      });
}

// Reductions over a part of a warp often shift in lanes from beyond their mask, and ignore them.
void check_source(Warp& warp, const Group& group, unsigned lane, unsigned source) {
  const bool named = (group.members & lane_bit(source)) != 0;
  if (!group.step->site->in_library && (named || group.meeting().kind >= Collective::shuffle_xor)) {
    report_mask(
        warp, group, (warp.strayed & lane_bit(source)) != 0 ? Severity::error : Severity::warning,
        "absent-source", lane,
        fmt::format("and reads an undefined value from lane {}, which takes no part", source));
  }
}

void shuffle(Warp& warp, const Group& group, const Offers& offers) {
  const auto& meeting = group.meeting();
  auto* frame = group.activation->frame();
  Mask in_range = 0;
  for_each_lane(group.lanes, [&](unsigned lane) {
    const auto source =
        shuffle_source(meeting.kind, lane, frame[meeting.b + lane], frame[meeting.c + lane]);
    if (source && (offers.lanes & lane_bit(*source)) == 0) {
      check_source(warp, group, lane, *source);
    }
    in_range |= source ? lane_bit(lane) : 0;
    frame[meeting.value + lane] = offers.row[source.value_or(lane)];
  });
  write_predicate(frame, meeting.predicate, group.lanes, in_range);
}

Mask lanes_like(const Offers& offers, unsigned lane, bool wide) {
  const auto* row = offers.row.data();
  return wide ? lanes_holding(row, 0, offers.lanes, read_lane<std::uint64_t>(row, 0, lane))
              : lanes_holding(row, 0, offers.lanes, row[lane]);
}

void deliver(Warp& warp, const Group& group, const Offers& offers) {
  const auto& meeting = group.meeting();
  auto* frame = group.activation->frame();
  const auto set_value = [&](Word value) {
    fill_row(frame, meeting.value, group.lanes, value, false);
  };
  const auto set_predicate = [&](bool value) {
    write_predicate(frame, meeting.predicate, group.lanes, value ? all_lanes : 0);
  };
  const auto first = first_lane(offers.lanes);
  switch (meeting.kind) {
    case Collective::vote_all:
      set_predicate(offers.votes == offers.lanes);
      break;
    case Collective::vote_any:
      set_predicate(offers.votes != 0);
      break;
    case Collective::vote_uniform:
      set_predicate(offers.votes == 0 || offers.votes == offers.lanes);
      break;
    case Collective::ballot:
      set_value(offers.votes);
      break;
    case Collective::match_any:
      write_row<Word>(frame, meeting.value, group.lanes,
                      [&](unsigned lane) { return lanes_like(offers, lane, meeting.wide); });
      break;
    case Collective::match_all: {
      const bool same = lanes_like(offers, first, meeting.wide) == offers.lanes;
      set_value(same ? offers.lanes : 0);
      set_predicate(same);
      break;
    }
    case Collective::reduce: {
      auto total = offers.row[first];
      for_each_lane(offers.lanes & ~lane_bit(first),
                    [&](unsigned lane) { total = meeting.combine(total, offers.row[lane]); });
      set_value(total);
      break;
    }
    case Collective::elect:
      set_value(first);
      write_predicate(frame, meeting.predicate, group.lanes, lane_bit(first));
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
Meeting collective_of(Decoder& decoder, Collective kind, std::size_t mask_operand) {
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

void run_collective(Warp& warp, std::span<const Group> groups) {
  const auto& first = groups.front();
  const auto offers = collect_offers(groups);
  if (const auto absent = first.members & warp.strayed & ~warp.live;
      absent != 0 && !first.step->site->in_library) {
    report_mask(warp, first, Severity::warning, "absent-lane", first_lane(first.lanes),
                fmt::format("whose lanes {:#010x} pass it by and go on", absent));
  }
  if (first.meeting().kind == Collective::whole_warp) {
    warp.step = first.step;
    warp.activation = first.activation;
    first.step->action(warp, first.activation->frame(), offers.lanes);
    warp.grid->marks |= first.step->marks;
  } else if (first.meeting().kind != Collective::warp_barrier) {
    for (const auto& group : groups) {
      deliver(warp, group, offers);
    }
    // cooperative_groups lets one lane acquire a flag, and tells the others with a shuffle.
    if (first.step->site->in_library) {
      share_knowledge(warp, offers.lanes);
    }
  } else if (warp.grid->machine.settings.check_races) {
    order_warp(warp, offers.lanes);
  }
}

void decode_shuffle(Decoder& decoder) {
  auto meeting =
      collective_of(decoder,
                    by_modifier<Collective>(decoder, {{".up", Collective::shuffle_up},
                                                      {".down", Collective::shuffle_down},
                                                      {".bfly", Collective::shuffle_xor},
                                                      {".idx", Collective::shuffle_index}}),
                    4);
  meeting.a = decoder.source(1, ".b32");
  meeting.b = decoder.source(2, ".b32");
  meeting.c = decoder.source(3, ".b32");
  decoder.emit(meeting);
}

void decode_vote(Decoder& decoder) {
  Meeting meeting{.kind = by_modifier<Collective>(decoder, {{".all", Collective::vote_all},
                                                            {".any", Collective::vote_any},
                                                            {".uni", Collective::vote_uniform},
                                                            {".ballot", Collective::ballot}}),
                  .members = decoder.source(2, ".b32"),
                  .a = decoder.source(1, ".pred")};
  meeting.value = meeting.predicate =
      decoder.destination(0, meeting.kind == Collective::ballot ? ".b32" : ".pred");
  decoder.emit(meeting);
}

void decode_match(Decoder& decoder) {
  auto meeting = collective_of(
      decoder, decoder.has(".any") ? Collective::match_any : Collective::match_all, 2);
  meeting.wide = decoder.has(".b64");
  meeting.a = decoder.source(1, meeting.wide ? ".b64" : ".b32");
  decoder.emit(meeting);
}

void decode_reduce(Decoder& decoder) {
  if (decoder.has(".f32")) {
    throw unknown_form();
  }
  const bool is_signed = decoder.has(".s32");
  auto meeting = collective_of(decoder, Collective::reduce, 2);
  meeting.a = decoder.source(1, ".b32");
  meeting.combine = by_modifier<Word (*)(Word, Word)>(
      decoder, {{".add", [](Word a, Word b) { return a + b; }},
                {".and", [](Word a, Word b) { return a & b; }},
                {".or", [](Word a, Word b) { return a | b; }},
                {".xor", [](Word a, Word b) { return a ^ b; }},
                {".min", is_signed ? least<std::int32_t> : least<Word>},
                {".max", is_signed ? greatest<std::int32_t> : greatest<Word>}});
  decoder.emit(meeting);
}

void decode_elect(Decoder& decoder) { decoder.emit(collective_of(decoder, Collective::elect, 1)); }

void decode_active_mask(Decoder& decoder) {
  decoder.emit([slot = decoder.destination(0, ".b32")](Warp&, Word* frame, Mask mask) {
    fill_row(frame, slot, mask, mask, false);
  });
}

}  // namespace twinptx::emulator
