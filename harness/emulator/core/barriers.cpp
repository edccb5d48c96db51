#include "emulator/core/barriers.h"

#include <cassert>

#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

void write_barrier_result(const LaneGroup& group, const Barrier& barrier) {
  const auto& collective = group.collective();
  const auto write_verdict = [&](bool holds) {
    write_predicate(group.frame(), collective.value, group.lanes, holds ? all_lanes : 0);
  };
  switch (collective.kind) {
    case Collective::Kind::barrier_count:
      fill_row(group.frame(), collective.value, group.lanes, barrier.votes, false);
      break;
    case Collective::Kind::barrier_and:
      write_verdict(barrier.votes == barrier.voters);
      break;
    case Collective::Kind::barrier_or:
      write_verdict(barrier.votes != 0);
      break;
    default:
      break;
  }
}

void complete_barrier(ThreadBlock& block, unsigned number) {
  for (auto* listener : block.warps.front().worker->listeners.of_synchronization()) {
    listener->on_barrier_complete(block, number);
  }
  const auto barrier = std::exchange(block.barriers[number], {});
  for_each_lane(barrier.waiting, [&](unsigned index) {
    for (auto& group : block.warps[index].groups) {
      write_barrier_result(group, barrier);
      group.resume(all_lanes);
    }
  });
}

bool all_have_arrived(const ThreadBlock& block, const Barrier& barrier) {
  if (block.is_block_wide(barrier)) {
    return (block.live_warps & ~barrier.arrived) == 0;
  }
  return barrier.arrivals >= barrier.expected;
}

[[gnu::noinline]] void report_divergent_barrier(Warp& warp, const LaneGroup& group,
                                                const LaneGroup& other) {
  const Findings::Occurrence occurrence{Rule::deadlock, Severity::warning,
                                        warp.grid->kernel.info.name, group.pc->site,
                                        other.pc->site};
  warp.worker->findings.add(occurrence, [&] {
    const findings::DivergentBarrier divergent{
        .thread = thread_of(warp, first_lane(group.lanes)),
        .other_thread = thread_of(warp, first_lane(other.lanes)),
        .other_instruction = instruction_of(*other.pc->site)};
    return Finding{.related = related_places(divergent),
                   .cause = Cause::divergent_barrier,
                   .values = divergent};
  });
}

// Compilers duplicate code, so two instructions on one line count as the same.
void check_convergence(Warp& warp) {
  const auto& first = warp.groups.front();
  for (const auto& other : warp.groups) {
    if (other.pc->site->location != first.pc->site->location && other.collective().aligned) {
      report_divergent_barrier(warp, first, other);
    }
  }
}

}  // namespace

void arrive_at_barrier(Warp& warp) {
  check_convergence(warp);
  auto& block = *warp.block;
  const auto number = warp.groups.front().members;
  assert(number < barrier_count);
  auto& barrier = block.barriers[number];
  ++barrier.arrivals;
  barrier.arrived |= lane_bit(warp.index);
  for (auto& group : warp.groups) {
    const auto& collective = group.collective();
    const auto* frame = group.frame();
    barrier.expected = read_lane<Word>(frame, collective.b, first_lane(group.lanes)) / warp_size;
    if (collective.kind == Collective::Kind::barrier_arrive) {
      group.resume();
      continue;
    }
    if (collective.kind != Collective::Kind::barrier) {
      barrier.voters += std::popcount(group.lanes);
      barrier.votes += std::popcount(group.lanes & frame[collective.a]);
    }
    barrier.waiting |= lane_bit(warp.index);
    group.state = LaneGroup::State::arrived;
  }
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_barrier_arrive(warp, number);
  }
  if (all_have_arrived(block, barrier)) {
    complete_barrier(block, number);
  }
}

void resolve_barriers(ThreadBlock& block) {
  for (unsigned number = 0; number < barrier_count; ++number) {
    const auto& barrier = block.barriers[number];
    if (barrier.arrivals != 0 && all_have_arrived(block, barrier)) {
      complete_barrier(block, number);
    }
  }
}

}  // namespace twinptx::emulator
