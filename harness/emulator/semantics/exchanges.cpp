#include "emulator/semantics/exchanges.h"

#include <algorithm>
#include <optional>

#include "emulator/core/collectives.h"
#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {
namespace {

using LaneGroups = std::span<const LaneGroup>;

Mask lanes_of(LaneGroups groups) {
  Mask lanes = 0;
  for (const auto& group : groups) {
    lanes |= group.lanes;
  }
  return lanes;
}

// Each lane's `a`, copied before any result is written, since the two may share a register.
struct LaneInputs {
  explicit LaneInputs(LaneGroups groups) : lanes(lanes_of(groups)) {
    for (const auto& group : groups) {
      if (group.collective().wide) {
        copy_from<std::uint64_t>(group);
      } else {
        copy_from<Word>(group);
      }
    }
  }

  template <class T>
  void copy_from(const LaneGroup& group) {
    const auto* frame = group.frame();
    const auto slot = group.collective().a;
    write_row<T>(row.data(), 0, group.lanes,
                 [=](unsigned lane) { return read_lane<T>(frame, slot, lane); });
  }

  [[nodiscard]] Mask lanes_like(unsigned lane, bool wide) const {
    if (wide) {
      return lanes_holding(row.data(), 0, lanes, read_lane<std::uint64_t>(row.data(), 0, lane));
    }
    return lanes_holding(row.data(), 0, lanes, row[lane]);
  }

  Mask lanes;
  std::array<Word, std::size_t{2} * warp_size> row{};
};

void write_value(const LaneGroup& group, Word value) {
  fill_row(group.frame(), group.collective().value, group.lanes, value, false);
}

void write_group_predicate(const LaneGroup& group, Mask value) {
  write_predicate(group.frame(), group.collective().predicate, group.lanes, value);
}

void write_vote(LaneGroups groups, bool holds) {
  for (const auto& group : groups) {
    write_group_predicate(group, in_all_lanes(holds));
  }
}

Mask votes_of(LaneGroups groups) {
  Mask votes = 0;
  for (const auto& group : groups) {
    votes |= group.frame()[group.collective().a] & group.lanes;
  }
  return votes;
}

enum class ShuffleMode : std::uint8_t { up, down, butterfly, index };

// The lane to read from, if it is within the segment.
template <ShuffleMode mode>
std::optional<unsigned> shuffle_source(unsigned lane, Word b, Word c) {
  const Word segment = c >> 8 & 31;
  const Word bound = (lane & segment) | (c & 31 & ~segment);
  b &= 31;
  unsigned source = 0;
  switch (mode) {
    case ShuffleMode::up:
      source = lane - b;
      break;
    case ShuffleMode::down:
      source = lane + b;
      break;
    case ShuffleMode::butterfly:
      source = lane ^ b;
      break;
    case ShuffleMode::index:
      source = (lane & segment) | (b & ~segment);
      break;
  }
  const bool in_segment = mode == ShuffleMode::up ? lane >= b + bound : source <= bound;
  if (!in_segment) {
    return std::nullopt;
  }
  return source;
}

template <ShuffleMode mode>
void shuffle_lanes(Warp& warp, LaneGroups groups) {
  // Reductions over a part of a warp often shift in lanes from beyond their mask, and ignore them.
  constexpr bool shifts = mode == ShuffleMode::up || mode == ShuffleMode::down;
  const LaneInputs inputs(groups);
  for (const auto& group : groups) {
    const auto& collective = group.collective();
    auto* frame = group.frame();
    const Mask undefined = ~inputs.lanes & (shifts ? group.members : all_lanes);
    Mask in_segment = 0;
    for_each_lane(group.lanes, [&](unsigned lane) {
      const auto source =
          shuffle_source<mode>(lane, frame[collective.b + lane], frame[collective.c + lane]);
      if (source) {
        in_segment |= lane_bit(lane);
        if ((undefined & lane_bit(*source)) != 0) {
          report_absent_source(warp, group, lane, *source);
        }
      }
      frame[collective.value + lane] = inputs.row[source.value_or(lane)];
    });
    write_group_predicate(group, in_segment);
  }
}

void reduce_lanes(LaneGroups groups, Word (*combine)(Word, Word)) {
  const LaneInputs inputs(groups);
  const auto first = first_lane(inputs.lanes);
  auto total = inputs.row[first];
  for_each_lane(inputs.lanes & ~lane_bit(first),
                [&](unsigned lane) { total = combine(total, inputs.row[lane]); });
  for (const auto& group : groups) {
    write_value(group, total);
  }
}

template <class T>
Word least_word(Word a, Word b) {
  return std::min(static_cast<T>(a), static_cast<T>(b));
}

template <class T>
Word greatest_word(Word a, Word b) {
  return std::max(static_cast<T>(a), static_cast<T>(b));
}

}  // namespace

void shuffle_up(Warp& warp, LaneGroups groups) { shuffle_lanes<ShuffleMode::up>(warp, groups); }

void shuffle_down(Warp& warp, LaneGroups groups) { shuffle_lanes<ShuffleMode::down>(warp, groups); }

void shuffle_xor(Warp& warp, LaneGroups groups) {
  shuffle_lanes<ShuffleMode::butterfly>(warp, groups);
}

void shuffle_index(Warp& warp, LaneGroups groups) {
  shuffle_lanes<ShuffleMode::index>(warp, groups);
}

void vote_all(Warp& /*warp*/, LaneGroups groups) {
  write_vote(groups, votes_of(groups) == lanes_of(groups));
}

void vote_any(Warp& /*warp*/, LaneGroups groups) { write_vote(groups, votes_of(groups) != 0); }

void vote_uniform(Warp& /*warp*/, LaneGroups groups) {
  const auto votes = votes_of(groups);
  write_vote(groups, votes == 0 || votes == lanes_of(groups));
}

void vote_ballot(Warp& /*warp*/, LaneGroups groups) {
  const auto votes = votes_of(groups);
  for (const auto& group : groups) {
    write_value(group, votes);
  }
}

void match_any(Warp& /*warp*/, LaneGroups groups) {
  const LaneInputs inputs(groups);
  for (const auto& group : groups) {
    const auto& collective = group.collective();
    write_row<Word>(group.frame(), collective.value, group.lanes,
                    [&](unsigned lane) { return inputs.lanes_like(lane, collective.wide); });
  }
}

void match_all(Warp& /*warp*/, LaneGroups groups) {
  const LaneInputs inputs(groups);
  for (const auto& group : groups) {
    const auto alike = inputs.lanes_like(first_lane(inputs.lanes), group.collective().wide);
    const Mask all_alike = in_all_lanes(alike == inputs.lanes);
    write_value(group, inputs.lanes & all_alike);
    write_group_predicate(group, all_alike);
  }
}

void reduce_add(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, [](Word a, Word b) { return a + b; });
}

void reduce_and(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, [](Word a, Word b) { return a & b; });
}

void reduce_or(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, [](Word a, Word b) { return a | b; });
}

void reduce_xor(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, [](Word a, Word b) { return a ^ b; });
}

void reduce_min_signed(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, least_word<std::int32_t>);
}

void reduce_min_unsigned(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, least_word<Word>);
}

void reduce_max_signed(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, greatest_word<std::int32_t>);
}

void reduce_max_unsigned(Warp& /*warp*/, LaneGroups groups) {
  reduce_lanes(groups, greatest_word<Word>);
}

void elect_leader(Warp& /*warp*/, LaneGroups groups) {
  const auto leader = first_lane(lanes_of(groups));
  for (const auto& group : groups) {
    write_value(group, leader);
    write_group_predicate(group, lane_bit(leader));
  }
}

}  // namespace twinptx::emulator::semantics
