#include "emulator/core/collectives.h"

#include <bit>
#include <cassert>

#include "emulator/core/barriers.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

bool are_partners(const LaneGroup& group, const LaneGroup& other) {
  if (other.state != LaneGroup::State::waiting || group.members != other.members) {
    return false;
  }
  const auto& collective = group.collective();
  if (collective.kind == Collective::Kind::whole_warp) {
    return group.activation == other.activation && group.pc == other.pc;
  }
  if (collective.kind == Collective::Kind::convergence) {
    return other.collective().kind == collective.kind &&
           other.collective().members == collective.members;
  }
  return collective.kind == other.collective().kind &&
         collective.exchange == other.collective().exchange;
}

// A lane that simply exits is excused. One that works on first was meant to take part.
void check_absent_lanes(Warp& warp, const LaneGroup& group) {
  const auto absent = group.members & warp.bypassing & ~warp.live;
  if (absent == 0 || group.pc->site->in_library) {
    return;
  }
  report(warp, Rule::collective_mask, Severity::warning, *group.pc->site, [&] {
    return Finding{
        .cause = Cause::absent_lane,
        .values = findings::AbsentLanes{call_of(warp, group, first_lane(group.lanes)), absent}};
  });
}

// A matrix is spread over all lanes, so here not even one that has exited is excused.
[[gnu::noinline]] void report_partial_warp(Warp& warp, const Site& site, Mask lanes) {
  report(warp, Rule::collective_mask, Severity::warning, site, [&] {
    const findings::PartialWarp partial{thread_of(warp, first_lane(lanes)),
                                        std::string(site.opcode), std::popcount(lanes)};
    return Finding{.cause = Cause::absent_lane, .values = partial};
  });
}

// `lanes` are those of all the groups.
void run_collective(Warp& warp, std::span<const LaneGroup> groups, Mask lanes) {
  const auto& first = groups.front();
  const auto& collective = first.collective();
  if (collective.kind == Collective::Kind::convergence) {
    return;
  }
  if (collective.kind == Collective::Kind::whole_warp && lanes != all_lanes) {
    report_partial_warp(warp, *first.pc->site, lanes);
  } else {
    check_absent_lanes(warp, first);
  }
  if (collective.kind == Collective::Kind::exchange) {
    collective.exchange(warp, groups);
    for (auto* listener : warp.worker->listeners.of_synchronization()) {
      listener->on_exchange(warp, lanes, *first.pc->site);
    }
  } else if (collective.kind == Collective::Kind::whole_warp) {
    warp.pc = first.pc;
    warp.activation = first.activation;
    first.pc->action(warp, first.frame(), lanes);
    warp.worker->status |= first.pc->status;
  } else {
    assert(collective.kind == Collective::Kind::warp_barrier);
    synchronize_lanes(warp, lanes);
  }
}

// Takes a copy of the group, which it resumes along with its partners.
[[gnu::noinline]] void run_with_partners(Warp& warp, const LaneGroup group) {
  std::array<LaneGroup, warp_size> partners;
  std::size_t count = 0;
  Mask lanes = 0;
  for (auto& other : warp.groups) {
    if (are_partners(group, other)) {
      partners[count++] = other;
      lanes |= other.lanes;
      other.resume(group.members);
    }
  }
  run_collective(warp, {partners.data(), count}, lanes);
}

// Those of `lanes` that do not wait with the group.
Mask missing_lanes(const Warp& warp, const LaneGroup& group, Mask lanes) {
  for (const auto& other : warp.groups) {
    if (are_partners(group, other)) {
      lanes &= ~other.lanes;
    }
  }
  return lanes;
}

[[noreturn, gnu::noinline]] void stop_at_bad_members(Warp& warp, const LaneGroup& group) {
  if (group.collective().is_barrier()) {
    const auto thread = thread_of(warp, first_lane(group.lanes));
    stop_launch(warp, Fault::illegal_instruction,
                {.rule = Rule::out_of_bounds,
                 .cause = Cause::barrier_number,
                 .values = findings::InvalidBarrierNumber{thread, group.members}});
  }
  const auto lane = first_lane(group.lanes & ~group.members);
  stop_launch(warp, Fault::illegal_instruction,
              {.rule = Rule::collective_mask,
               .cause = Cause::lane_not_in_mask,
               .values = findings::LaneNotInMask{call_of(warp, group, lane), lane}});
}

bool has_valid_members(const LaneGroup& group) {
  if (group.collective().is_barrier()) {
    return group.members < barrier_count;
  }
  return (group.lanes & ~group.members) == 0;
}

}  // namespace

bool run_collective_alone(Warp& warp, LaneGroup group) {
  const auto& collective = group.collective();
  if (collective.is_barrier()) {
    return false;
  }
  if (collective.among_active) {
    group.members = group.lanes;
    collective.exchange(warp, {&group, 1});
    return true;
  }
  const auto* frame = group.frame();
  group.members = read_lane<Word>(frame, collective.members, first_lane(group.lanes));
  if ((group.members & warp.live) != group.lanes ||
      lanes_holding(frame, collective.members, group.lanes, group.members) != group.lanes) {
    return false;
  }
  run_collective(warp, {&group, 1}, group.lanes);
  return true;
}

// The lanes may give different masks, and each mask gets a group of its own.
void wait_at_collective(Warp& warp, const LaneGroup& group) {
  const auto slot = group.collective().members;
  for (Mask pending = group.lanes; pending != 0;) {
    const auto members = read_lane<Word>(group.frame(), slot, first_lane(pending));
    const LaneGroup part{.activation = group.activation,
                         .pc = group.pc,
                         .lanes = lanes_holding(group.frame(), slot, pending, members),
                         .state = LaneGroup::State::waiting,
                         .members = members};
    warp.groups.push_back(part);
    if (part.collective().kind == Collective::Kind::convergence && !has_valid_members(part)) {
      warp.groups.back().resume();  // these lanes have left the barrier
    } else if (!has_valid_members(part)) {
      stop_at_bad_members(warp, part);
    }
    pending &= ~part.lanes;
  }
  resolve_collectives(warp);
}

void resolve_collectives(Warp& warp) {
  Mask awaited = 0;
  for (const auto& group : warp.groups) {
    if (group.state != LaneGroup::State::waiting) {
      continue;
    }
    if (group.collective().is_barrier()) {
      if (missing_lanes(warp, group, warp.live) == 0) {
        arrive_at_barrier(warp);
      }
      continue;
    }
    const auto missing = missing_lanes(warp, group, group.members & warp.live);
    if (missing == 0) {
      run_with_partners(warp, group);
    }
    if (missing != 0 && group.collective().kind != Collective::Kind::convergence) {
      awaited |= missing;
    }
  }
  warp.awaited = awaited;
  warp.bypassing &= awaited | ~warp.live;
}

void synchronize_lanes(Warp& warp, Mask lanes) {
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_warp_barrier(warp, lanes);
  }
}

// It is an error if the source has gone on to other work, and so was meant to take part.
void report_absent_source(Warp& warp, const LaneGroup& group, unsigned lane, unsigned source) {
  const auto& site = *group.pc->site;
  if (site.in_library || group.collective().among_active) {
    return;
  }
  const bool bypassed = (warp.bypassing & lane_bit(source)) != 0;
  report(warp, Rule::collective_mask, bypassed ? Severity::error : Severity::warning, site, [&] {
    return Finding{.cause = Cause::absent_source,
                   .values = findings::AbsentShuffleSource{call_of(warp, group, lane), source}};
  });
}

}  // namespace twinptx::emulator
