#include "emulator/checks/races/race_detector.h"

#include <cstring>

#include "emulator/checks/races/cell_check.h"
#include "emulator/checks/races/race_report.h"
#include "emulator/checks/races/transfers.h"
#include "emulator/core/worker.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t most_deferred_reads = 2048;
constexpr PlaneSet conflicts_of_plain_read = one_plane(plain_writes) | both_planes(strong_writes);

PlaneSet conflicting_planes(const Site& site, const Shadow& shadow) {
  // Two atomics of device scope never race, so as a rule they need not be compared.
  const auto role = role_of(site);
  const bool may_be_data =
      role != StrongRole::other && (role != StrongRole::blind_update || shadow.has_volatile_stores);
  const bool conflicts_with_strong = !site.is_strong() || shadow.has_block_scope || may_be_data;
  if (site.writes) {
    const auto plain = both_planes(plain_writes) | both_planes(plain_reads);
    if (conflicts_with_strong) {
      return plain | both_planes(strong_writes) | both_planes(strong_reads);
    }
    return plain;
  }
  if (conflicts_with_strong) {
    return conflicts_of_plain_read;
  }
  return one_plane(plain_writes);
}

void check_against_shadow(const CheckedAccess& access, PlaneSet conflicts, bool records) {
  access.state.history.keep_within_limit(access.state.launch);
  check_cells(access, access.warp.block->now, conflicts, records);
}

// A barrier orders all earlier accesses of a block's threads to its shared memory, so as a rule
// their cells need never be read again.
void enter_barrier_interval(const BlockOrder& owner, Shadow& shadow) {
  const std::pair interval(owner.number, owner.floor);
  if (shadow.interval == interval) {
    return;
  }
  if (shadow.interval.first != owner.number || !shadow.outlasts_barriers) {
    shadow.used_planes = 0;
    shadow.outlasts_barriers = false;
  }
  shadow.interval = interval;
  shadow.deferred_reads.clear();
}

// The stores from before the last barrier count again too, since they may lack a proxy fence.
void keep_past_barriers(Shadow& shadow) {
  if (std::exchange(shadow.outlasts_barriers, true)) {
    return;
  }
  for (unsigned index = 0; index < plane_count; ++index) {
    shadow.used_planes |= shadow.planes[index] ? one_plane(index) : 0;
  }
}

[[gnu::noinline]] void record_deferred_reads(RaceState& state, BlockOrder& block, Shadow& shadow) {
  for (const auto& read : shadow.deferred_reads) {
    const CheckedAccess access{state,       shadow,     block.warps[read.warp],
                               read.access, *read.site, nullptr};
    check_cells(access, read.time, 0, true);
  }
  shadow.deferred_reads.clear();
}

[[gnu::always_inline]] inline void check_and_record(const CheckedAccess& access) {
  check_against_shadow(access, conflicting_planes(access.site, access.shadow), true);
  if (access.site.is_strong()) {
    access.shadow.has_volatile_stores |= role_of(access.site) == StrongRole::data_store;
    const auto effect =
        access.state.flags.add_access(access.warp, access.where, access.site, access.outcome);
    order_strong_access(access.warp, access.where, access.site, effect);
  }
}

// With cells that are no wider than the access.
[[gnu::always_inline]] inline Shadow& shadow_for(History& history, const WarpAccess& access,
                                                 const Site& site) {
  auto& shadow = history.shadow_of(*access.buffer);
  if (site.bytes >> shadow.cell_shift == 0) {
    shadow.narrow_to(static_cast<unsigned>(std::countr_zero(site.bytes)));
  }
  return shadow;
}

[[gnu::noinline]] void check_global_access(RaceState& state, Warp& warp, const WarpAccess& access,
                                           const Site& site, const StoredValues* values,
                                           const AtomicOutcome* outcome = nullptr) {
  auto& shadow = shadow_for(state.history, access, site);
  const CheckedAccess checked{state, shadow, order_of(warp), access, site, values, false, outcome};
  if (site.is_strong() && site.scope < Scope::device) {
    shadow.has_block_scope = true;
  }
  check_against_transfers(checked);
  if (shadow.cell_shift == 0) {
    shadow.unpack_for(access);
  }
  check_and_record(checked);
}

[[gnu::noinline]] void check_against_copies(const CheckedAccess& access) {
  for_each_lane(access.where.lanes, [&](unsigned lane) {
    const auto offset = access.where.offset(lane);
    if (const auto* copy = access.shadow.pending_copies.find(offset, access.site.bytes)) {
      report_race(access, lane, *copy);
    }
  });
}

void complete_copy(BlockOrder& block, PendingCopies& copies, const WarpAccess& access,
                   const Site& site) {
  const auto* const copy = copies.find(access.offset(first_lane(access.lanes)), site.bytes);
  if (copy != nullptr && copy->started < block.floor) {
    add_unique(block.late_copies, copy->site);
  }
  copies.complete(access, site);
}

// A plain read of shared memory is entered in the cells only if a write follows before a barrier.
[[gnu::noinline]] void check_shared_access(RaceState& state, Warp& warp, const WarpAccess& access,
                                           const Site& site, const StoredValues* values,
                                           const AtomicOutcome* outcome = nullptr) {
  auto& shadow = shadow_for(state.history, access, site);
  auto& block = order_of(*warp.block);
  auto& owner = order_of(*access.buffer->owner);
  enter_barrier_interval(owner, shadow);
  const bool is_distributed = block.cluster->has_several_blocks();
  if (is_distributed) {
    keep_past_barriers(shadow);
    shadow.has_block_scope |= site.scope == Scope::block;
  }
  if (&owner != &block) {
    state.lifetimes.note_use(warp, access, site);
  }
  if (!shadow.pending_copies.empty()) {
    if (site.is_async_copy) {
      complete_copy(block, shadow.pending_copies, access, site);
    } else {
      check_against_copies({state, shadow, block.warps[warp.index], access, site, values});
    }
  }
  if (site.writes || shadow.deferred_reads.size() == most_deferred_reads) {
    record_deferred_reads(state, block, shadow);
  }
  if (site.writes || site.is_strong() || is_distributed) {
    check_and_record(
        {state, shadow, block.warps[warp.index], access, site, values, false, outcome});
    return;
  }
  shadow.deferred_reads.emplace_back(access, &site, warp.index, block.now);
  if ((shadow.used_planes & conflicts_of_plain_read) != 0) {
    check_against_shadow({state, shadow, block.warps[warp.index], access, site, nullptr},
                         conflicts_of_plain_read, false);
  }
}

// The warp is that of an agent.
void check_async_access(const CheckedAccess& access) {
  auto& shadow = access.shadow;
  const auto& where = access.where;
  const auto& site = access.site;
  if (where.buffer->is_shared) {
    auto& owner = order_of(*where.buffer->owner);
    enter_barrier_interval(owner, shadow);
    keep_past_barriers(shadow);
    if (!shadow.pending_copies.empty()) {
      check_against_copies(access);
    }
    if (site.writes) {
      record_deferred_reads(access.state, owner, shadow);
    }
  } else {
    check_against_transfers(access);
    if (shadow.cell_shift == 0) {
      shadow.unpack_for(where);
    }
  }
  // A tensor map is read once, at the start.
  check_against_shadow(access, conflicting_planes(site, shadow), site.proxy != Proxy::tensor_map);
}

}  // namespace

void RaceDetector::on_launch_begin(const Grid& grid) {
  state_.agents = AsyncAgents(volume(grid.launch.grid));
  warps_ = round_up(volume(grid.launch.block), warp_size) / warp_size;
  state_.history.begin_launch({state_.streams.current(), &grid.kernel.info, grid.launch.grid,
                               grid.launch.block, state_.agents.origins()},
                              grid.launch.lineage);
}

void RaceDetector::on_launch_end() {
  state_.launch = {};
  state_.flags = {};
  state_.agents = {};
  state_.proxy_fences = {};
  state_.lifetimes = {};
  state_.inquiries.clear();
}

void RaceDetector::on_cluster_begin(Cluster& cluster) {
  begin_cluster(cluster, state_.launch, warps_, state_.agents.next_number());
}

void RaceDetector::on_cluster_end(Cluster& cluster) {
  for (const auto& block : cluster.blocks) {
    state_.lifetimes.check_exit(block, state_.agents);
  }
}

void RaceDetector::on_block_end(ThreadBlock& block) {
  state_.agents.end_block(block.number);
  state_.proxy_fences.end_block(order_of(block));
  end_block(order_of(block));
  state_.flags.end_block(block.number);
  state_.launch.ended_blocks = block.warps.front().worker->ended_blocks;
}

void RaceDetector::on_transfer(const Transfer& transfer) { check_transfer(state_, transfer); }

void RaceDetector::on_host_wait() { state_.history.forget_finished(); }

void RaceDetector::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                             const StoredValues* values) {
  if (site.is_atomic || site.is_async) {
    return;  // on_atomic follows, or on_async_access has come before
  }
  if (access.buffer->is_shared) {
    check_shared_access(state_, warp, access, site, values);
  } else {
    check_global_access(state_, warp, access, site, values);
  }
}

void RaceDetector::on_atomic(Warp& warp, const WarpAccess& access, const Site& site,
                             const AtomicOutcome& outcome) {
  if (access.buffer->is_shared) {
    check_shared_access(state_, warp, access, site, nullptr, &outcome);
  } else {
    check_global_access(state_, warp, access, site, nullptr, &outcome);
  }
}

// The write may as well happen now, so it must not race with what came before.
void RaceDetector::on_async_store(Warp& warp, const WarpAccess& access, const Site& site,
                                  const StoredValues& values) {
  auto& shadow = state_.history.shadow_of(*access.buffer);
  if (!shadow.pending_copies.empty()) {
    check_against_copies({state_, shadow, order_of(warp), access, site, &values});
  }
  on_access(warp, access, site, &values);
  shadow.pending_copies.start(access, site, warp.index, order_of(*warp.block).now);
}

// It races with a write that came meanwhile, even if that is the same thread's.
void RaceDetector::on_async_load_end(Warp& warp, const WarpAccess& access, const Site& site,
                                     const StoredValues& values) {
  if (access.buffer == nullptr || access.buffer->is_shared || access.buffer->read_only) {
    return;
  }
  check_global_access(state_, warp, access, site, nullptr);
  auto changed = access;
  changed.lanes = 0;
  for_each_lane(access.lanes, [&](unsigned lane) {
    std::array<std::byte, AsyncCopy::most_bytes> copied{};
    values.get(lane, copied.data());
    if (std::memcmp(copied.data(), access.at(lane), site.bytes) != 0) {
      changed.lanes |= lane_bit(lane);
    }
  });
  if (changed.lanes != 0) {
    auto& shadow = state_.history.shadow_of(*access.buffer);
    check_against_shadow({state_, shadow, order_of(warp), changed, site, nullptr, true},
                         conflicts_of_plain_read, false);
  }
}

void RaceDetector::on_async_start(const AsyncTicket& ticket, Mask lanes) {
  auto& agent = state_.agents.of(ticket);
  agent.past.join(past_until_now(order_of(*ticket.warp), lanes));
}

// The floor of its only warp orders an agent's own accesses.
void RaceDetector::on_async_access(const AsyncTicket& ticket, const WarpAccess& access,
                                   const Site& site) {
  const auto& agent = state_.agents.of(ticket);
  BlockOrder block{.launch = &state_.launch,
                   .cluster = order_of(*ticket.warp->block).cluster,
                   .number = agent.number,
                   .now = ticket.sequence,
                   .common = {.acquired = agent.past}};
  WarpOrder warp{.block = &block, .floor = ticket.sequence + 1};
  if (access.buffer->is_shared) {
    state_.lifetimes.note_use(agent, ticket, access, site);
  }
  check_async_access(
      {state_, shadow_for(state_.history, access, site), warp, access, site, nullptr});
}

// Through the other warps of a warpgroup, the agent has a past that the lanes do not get.
void RaceDetector::on_async_wait(const AsyncTicket& ticket, Mask lanes) {
  if (const auto* const agent = state_.agents.find(ticket)) {
    acquire_clock(order_of(*ticket.warp), lanes, clock_through(*agent, ticket.sequence));
  }
}

void RaceDetector::on_async_arrival(const AsyncTicket& ticket) {
  const auto& agent = state_.agents.of(ticket);
  auto clock = agent.past;
  clock.join(clock_through(agent, ticket.sequence));
  release_in_cluster(order_of(*owner_of(*ticket.warp, ticket.barrier)), ticket.barrier, clock);
}

void RaceDetector::on_cluster_arrive(Warp& warp, Mask lanes, const Site& site) {
  release_to_cluster_barrier(order_of(warp), lanes, site);
}

void RaceDetector::on_cluster_barrier_complete(Cluster& cluster) { end_cluster_phase(cluster); }

void RaceDetector::on_cluster_wait(Warp& warp, Mask lanes) {
  acquire_from_cluster_barrier(order_of(warp), lanes);
}

void RaceDetector::on_fence(Warp& warp, Mask lanes, const Site& site) {
  if (site.proxy != Proxy::generic) {
    state_.proxy_fences.add(order_of(warp), lanes, site);
    return;
  }
  order_fence(order_of(warp), lanes, site);
  state_.flags.add_fence(order_of(warp), lanes, site);
}

// cooperative_groups lets one lane acquire a flag, and tells the others with a shuffle.
void RaceDetector::on_exchange(Warp& warp, Mask lanes, const Site& site) {
  if (site.in_library) {
    share_clocks(order_of(warp), lanes);
  }
}

void RaceDetector::on_child_work(Warp& warp, unsigned lane) {
  auto& children = warp.worker->runtime.children;
  const auto parent = state_.history.current().work.number;
  const auto& older = warp.grid->launch.lineage;
  Lineage lineage{parent, older ? older->oldest_ancestor : parent,
                  past_for_child(order_of(warp), lane), older};
  for (const auto earlier : children.back().after) {
    lineage.past.join(children[earlier].lineage->past);
  }
  children.back().lineage = std::make_shared<const Lineage>(std::move(lineage));
}

void RaceDetector::on_warp_barrier(Warp& warp, Mask lanes) {
  if (lanes == warp.live) {
    order_whole_warp(order_of(warp), lanes);
  } else {
    order_some_lanes(order_of(warp), lanes);
  }
}

// A floor will do as long as every warp of the block is counted and waits. Else it takes clocks.
void RaceDetector::on_barrier_arrive(Warp& warp, unsigned number) {
  const auto& barrier = warp.block->barriers[number];
  auto& block = order_of(*warp.block);
  if (!block.partial_barriers.contains(number)) {
    if (warp.block->is_block_wide(barrier) && (barrier.waiting & lane_bit(warp.index)) != 0) {
      return;
    }
    for_each_lane(barrier.waiting,
                  [&](unsigned index) { release_to_barrier(block.warps[index], number); });
  }
  release_to_barrier(block.warps[warp.index], number);
}

void RaceDetector::on_barrier_complete(ThreadBlock& block, unsigned number) {
  auto& order = order_of(block);
  if (order.partial_barriers.contains(number)) {
    acquire_from_barrier(order, number, block.barriers[number].waiting);
  } else {
    order_whole_block(order);
  }
}

}  // namespace twinptx::emulator
