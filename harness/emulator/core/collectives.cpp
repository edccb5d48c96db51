// Waiting: for other lanes at a collective, and for other warps at a barrier (PTX ISA 9.7.13).
// Threads that have exited are never waited for.
#include "emulator/core/execution.h"
#include "emulator/core/faults.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using CollectiveKind = Collective::Kind;

bool wait_for_each_other(const LaneGroup& a, const LaneGroup& b) {
  if (b.state != LaneGroup::State::waiting || a.members != b.members) {
    return false;
  }
  if (a.collective().kind == CollectiveKind::whole_warp) {
    return a.activation == b.activation && a.pc == b.pc;
  }
  return a.collective().kind == b.collective().kind &&
         a.collective().combine == b.collective().combine;
}

void resume(LaneGroup& group) { group = {group.activation, group.pc + 1, group.lanes}; }

void finish_barrier(ThreadBlock& block, unsigned number) {
  const auto barrier = std::exchange(block.barriers[number], {});
  if (!barrier.clocks && block.warps.front().grid->machine.settings.check_races) {
    order_block(block);
  }
  for_each_lane(barrier.waiting, [&](unsigned index) {
    if (barrier.clocks) {
      acquire_from_barrier(block.warps[index], *barrier.clocks);
    }
    for (auto& group : block.warps[index].groups) {
      const auto& collective = group.collective();
      auto* frame = group.activation->frame();
      if (collective.kind == CollectiveKind::barrier_count) {
        fill_row(frame, collective.value, group.lanes, barrier.votes, false);
      } else if (collective.kind != CollectiveKind::barrier) {
        const auto needed = collective.kind == CollectiveKind::barrier_and ? barrier.voters : 1;
        write_predicate(frame, collective.value, group.lanes,
                        barrier.votes >= needed ? all_lanes : 0);
      }
      resume(group);
    }
  });
}

bool is_for_all(const ThreadBlock& block, const Barrier& barrier) {
  return barrier.expected == 0 || barrier.expected == block.warps.size();
}

void resolve_barrier(ThreadBlock& block, unsigned number) {
  const auto& barrier = block.barriers[number];

  if (is_for_all(block, barrier) ? (block.live_warps & ~barrier.arrived) == 0
                                 : barrier.arrivals >= barrier.expected) {
    finish_barrier(block, number);
  }
}

void check_same_barrier(Warp& warp) {
  const auto& first = warp.groups.front();
  const auto* site = first.pc->site;
  for (const auto& group : warp.groups) {
    const auto* other = group.pc->site;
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
  if (!barrier.clocks) {
    barrier.clocks.emplace();
    for_each_lane(barrier.waiting, [&](unsigned index) {
      release_to_barrier(warp.block->warps[index], *barrier.clocks);
    });
  }
  release_to_barrier(warp, *barrier.clocks);
}

// All of the warp's groups stand at the same barrier.
void arrive(Warp& warp) {
  check_same_barrier(warp);
  const auto number = warp.groups.front().members;
  auto& barrier = warp.block->barriers[number];
  ++barrier.arrivals;
  barrier.arrived |= lane_bit(warp.index);
  for (auto& group : warp.groups) {
    const auto& collective = group.collective();
    const auto* frame = group.activation->frame();
    barrier.expected = read_lane<Word>(frame, collective.b, first_lane(group.lanes)) / warp_size;
    if (collective.kind == CollectiveKind::barrier_arrive) {
      resume(group);
      continue;
    }
    if (collective.kind != CollectiveKind::barrier) {
      barrier.voters += std::popcount(group.lanes);
      barrier.votes += std::popcount(group.lanes & frame[collective.a]);
    }
    barrier.waiting |= lane_bit(warp.index);
    group.state = LaneGroup::State::arrived;
  }
  const bool waits = (barrier.waiting & lane_bit(warp.index)) != 0;
  if (warp.grid->machine.settings.check_races &&
      (barrier.clocks || !waits || !is_for_all(*warp.block, barrier))) {
    order_arrival(warp, barrier);
  }
  resolve_barrier(*warp.block, number);
}

// Returns the lanes that it still waits for.
Mask resolve_collective(Warp& warp, const LaneGroup group) {
  Mask missing = group.collective().is_barrier() ? warp.live : group.members & warp.live;
  for (const auto& other : warp.groups) {
    missing &= wait_for_each_other(group, other) ? ~other.lanes : all_lanes;
  }
  if (missing != 0) {
    return group.collective().is_barrier() ? 0 : missing;
  }
  if (group.collective().is_barrier()) {
    arrive(warp);
    return 0;
  }
  std::array<LaneGroup, warp_size> parties;
  std::size_t count = 0;
  for (auto& other : warp.groups) {
    if (wait_for_each_other(group, other)) {
      parties[count++] = other;
      resume(other);
    }
  }
  run_collective(warp, {parties.data(), count});
  return 0;
}

void check_members(Warp& warp, const LaneGroup& group) {
  if (group.collective().is_barrier()) {
    if (group.members >= warp.block->barriers.size()) {
      stop_launch(
          warp, Fault::illegal_instruction, "out-of-bounds",
          {.cause = "barrier-number",
           .message = fmt::format("{} waits at barrier {}, and a block has only 16",
                                  describe_thread(warp, first_lane(group.lanes)), group.members)});
    }
  } else if (const auto outside = group.lanes & ~group.members; outside != 0) {
    stop_launch(warp, Fault::illegal_instruction, "collective-mask",
                {.cause = "lane-not-in-mask",
                 .message = fmt::format("{} runs `{}` with the mask {:#010x}, which leaves out its "
                                        "own lane {}",
                                        describe_thread(warp, first_lane(outside)),
                                        group.pc->site->opcode, group.members, first_lane(outside)),
                 .hint = "name every lane that runs the call in its mask"});
  }
}

}  // namespace

bool run_collective_alone(Warp& warp, LaneGroup group) {
  const auto& collective = group.collective();
  const auto* frame = group.activation->frame();
  group.members = read_lane<Word>(frame, collective.members, first_lane(group.lanes));
  if (collective.is_barrier() || (group.members & warp.live) != group.lanes ||
      lanes_holding(frame, collective.members, group.lanes, group.members) != group.lanes) {
    return false;
  }
  run_collective(warp, {&group, 1});
  return true;
}

void wait_at_collective(Warp& warp, const LaneGroup& group) {
  const auto slot = group.collective().members;
  const auto* frame = group.activation->frame();
  for (Mask pending = group.lanes; pending != 0; pending &= ~warp.groups.back().lanes) {
    const auto members = read_lane<Word>(frame, slot, first_lane(pending));
    warp.groups.push_back({group.activation, group.pc, lanes_holding(frame, slot, pending, members),
                           LaneGroup::State::waiting, false, members});
    check_members(warp, warp.groups.back());
  }
  resolve_collectives(warp);
}

void resolve_collectives(Warp& warp) {
  Mask awaited = 0;
  for (const auto& group : warp.groups) {
    awaited |= group.state == LaneGroup::State::waiting ? resolve_collective(warp, group) : 0;
  }
  warp.awaited = awaited;
  warp.bypassing &= awaited | ~warp.live;
}

void resolve_barriers(ThreadBlock& block) {
  for (unsigned number = 0; number < block.barriers.size(); ++number) {
    if (block.barriers[number].arrivals != 0) {
      resolve_barrier(block, number);
    }
  }
}

}  // namespace twinptx::emulator
