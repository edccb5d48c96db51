// Waiting: for other lanes at a collective, and for other warps at a barrier (PTX ISA 9.7.13).
// Threads that have exited are never waited for.
#include "emulator/execution.h"
#include "emulator/faults.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using MeetingKind = Meeting::Kind;

bool meet_each_other(const Group& a, const Group& b) {
  if (b.state != Group::State::meeting || a.members != b.members) {
    return false;
  }
  if (a.meeting().kind == MeetingKind::whole_warp) {
    return a.activation == b.activation && a.step == b.step;
  }
  return a.meeting().kind == b.meeting().kind && a.meeting().combine == b.meeting().combine;
}

void resume(Group& group) { group = {group.activation, group.step + 1, group.lanes}; }

void finish_barrier(ThreadBlock& block, unsigned number) {
  const auto barrier = std::exchange(block.barriers[number], {});
  if (!barrier.knowledge && block.warps.front().grid->machine.settings.check_races) {
    order_block(block);
  }
  for_each_lane(barrier.waiting, [&](unsigned index) {
    if (barrier.knowledge) {
      take_over(block.warps[index], *barrier.knowledge);
    }
    for (auto& group : block.warps[index].groups) {
      const auto& meeting = group.meeting();
      auto* frame = group.activation->frame();
      if (meeting.kind == MeetingKind::barrier_count) {
        fill_row(frame, meeting.value, group.lanes, barrier.votes, false);
      } else if (meeting.kind != MeetingKind::barrier) {
        const auto needed = meeting.kind == MeetingKind::barrier_and ? barrier.voters : 1;
        write_predicate(frame, meeting.value, group.lanes, barrier.votes >= needed ? all_lanes : 0);
      }
      resume(group);
    }
  });
}

bool is_for_all(const ThreadBlock& block, const Barrier& barrier) {
  return barrier.expected == 0 || barrier.expected == block.warps.size();
}

void settle_barrier(ThreadBlock& block, unsigned number) {
  const auto& barrier = block.barriers[number];

  if (is_for_all(block, barrier) ? (block.live_warps & ~barrier.arrived) == 0
                                 : barrier.arrivals >= barrier.expected) {
    finish_barrier(block, number);
  }
}

void check_same_barrier(Warp& warp) {
  const auto& first = warp.groups.front();
  const auto* site = first.step->site;
  for (const auto& group : warp.groups) {
    const auto* other = group.step->site;
    // Only bar.sync and the .aligned forms ask that a warp's lanes run the same instruction.
    if (other->location != site->location &&
        (other->opcode.starts_with("bar.") || contains(other->opcode, ".aligned"))) {
      warp.grid->machine.findings.add(
          "deadlock", Severity::warning, warp.grid->kernel.info.name, site, other, [&] {
            return Finding{
                .related = {{*other->location,
                             describe_thread(warp, first_lane(group.lanes)) + " waits here"}},
                .cause = "divergent-barrier",
                .message =
                    fmt::format("{} waits at this barrier, and other lanes of its warp at {}",
                                describe_thread(warp, first_lane(first.lanes)), describe(*other)),
                .hint = "move __syncthreads() out of code that only some threads run"};
          });
    }
  }
}

// If some warps take no part in a barrier, or do not wait at it, it needs clocks.
void order_arrival(Warp& warp, Barrier& barrier) {
  if (!barrier.knowledge) {
    barrier.knowledge.emplace();
    for_each_lane(barrier.waiting,
                  [&](unsigned index) { hand_over(warp.block->warps[index], *barrier.knowledge); });
  }
  hand_over(warp, *barrier.knowledge);
}

// All of the warp's groups stand at the same barrier.
void arrive(Warp& warp) {
  check_same_barrier(warp);
  const auto number = warp.groups.front().members;
  auto& barrier = warp.block->barriers[number];
  ++barrier.arrivals;
  barrier.arrived |= lane_bit(warp.index);
  for (auto& group : warp.groups) {
    const auto& meeting = group.meeting();
    const auto* frame = group.activation->frame();
    barrier.expected = read_lane<Word>(frame, meeting.b, first_lane(group.lanes)) / warp_size;
    if (meeting.kind == MeetingKind::barrier_arrive) {
      resume(group);
      continue;
    }
    if (meeting.kind != MeetingKind::barrier) {
      barrier.voters += std::popcount(group.lanes);
      barrier.votes += std::popcount(group.lanes & frame[meeting.a]);
    }
    barrier.waiting |= lane_bit(warp.index);
    group.state = Group::State::arrived;
  }
  const bool waits = (barrier.waiting & lane_bit(warp.index)) != 0;
  if (warp.grid->machine.settings.check_races &&
      (barrier.knowledge || !waits || !is_for_all(*warp.block, barrier))) {
    order_arrival(warp, barrier);
  }
  settle_barrier(*warp.block, number);
}

// Returns the lanes that it still waits for.
Mask settle_meeting(Warp& warp, const Group group) {
  Mask missing = group.meeting().is_barrier() ? warp.live : group.members & warp.live;
  for (const auto& other : warp.groups) {
    missing &= meet_each_other(group, other) ? ~other.lanes : all_lanes;
  }
  if (missing != 0) {
    return group.meeting().is_barrier() ? 0 : missing;
  }
  if (group.meeting().is_barrier()) {
    arrive(warp);
    return 0;
  }
  std::array<Group, warp_size> parties;
  std::size_t count = 0;
  for (auto& other : warp.groups) {
    if (meet_each_other(group, other)) {
      parties[count++] = other;
      resume(other);
    }
  }
  run_collective(warp, {parties.data(), count});
  return 0;
}

void check_members(Warp& warp, const Group& group) {
  if (group.meeting().is_barrier()) {
    if (group.members >= warp.block->barriers.size()) {
      stop_launch(
          warp, Fault::illegal_instruction, "out-of-bounds",
          {.cause = "barrier-number",
           .message = fmt::format("{} waits at barrier {}, and a block has only 16",
                                  describe_thread(warp, first_lane(group.lanes)), group.members)});
    }
  } else if (const auto outside = group.lanes & ~group.members; outside != 0) {
    stop_launch(
        warp, Fault::illegal_instruction, "collective-mask",
        {.cause = "lane-not-in-mask",
         .message = fmt::format("{} runs `{}` with the mask {:#010x}, which leaves out its "
                                "own lane {}",
                                describe_thread(warp, first_lane(outside)),
                                group.step->site->opcode, group.members, first_lane(outside)),
         .hint = "name every lane that runs the call in its mask"});
  }
}

}  // namespace

bool meet_alone(Warp& warp, Group group) {
  const auto& meeting = group.meeting();
  const auto* frame = group.activation->frame();
  group.members = read_lane<Word>(frame, meeting.members, first_lane(group.lanes));
  if (meeting.is_barrier() || (group.members & warp.live) != group.lanes ||
      lanes_holding(frame, meeting.members, group.lanes, group.members) != group.lanes) {
    return false;
  }
  run_collective(warp, {&group, 1});
  return true;
}

void join_meeting(Warp& warp, const Group& group) {
  const auto slot = group.meeting().members;
  const auto* frame = group.activation->frame();
  for (Mask pending = group.lanes; pending != 0; pending &= ~warp.groups.back().lanes) {
    const auto members = read_lane<Word>(frame, slot, first_lane(pending));
    warp.groups.push_back({group.activation, group.step,
                           lanes_holding(frame, slot, pending, members), Group::State::meeting,
                           false, members});
    check_members(warp, warp.groups.back());
  }
  settle_meetings(warp);
}

void settle_meetings(Warp& warp) {
  Mask awaited = 0;
  for (const auto& group : warp.groups) {
    awaited |= group.state == Group::State::meeting ? settle_meeting(warp, group) : 0;
  }
  warp.awaited = awaited;
  warp.strayed &= awaited | ~warp.live;
}

void settle_barriers(ThreadBlock& block) {
  for (unsigned number = 0; number < block.barriers.size(); ++number) {
    if (block.barriers[number].arrivals != 0) {
      settle_barrier(block, number);
    }
  }
}

}  // namespace twinptx::emulator
