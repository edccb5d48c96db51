#include "emulator/checks/overlaps/early_accesses.h"

#include "emulator/core/faults.h"
#include "emulator/core/shared_memory.h"
#include "model/findings/dependent_launches.h"

namespace twinptx::emulator {
namespace {

bool may_be_unfinished(const RunningLaunch& launch, const LineAccesses& line) {
  return line.outlasts_trigger || !launch.has_triggered;
}

// SASS keeps nothing of a __syncwarp() that has no work to do, so there a warp waits as one.
Mask waiting_with(const Warp& warp, Mask lanes) {
  return warp.activation->code->has_convergence_barriers ? all_lanes : lanes;
}

bool may_read_flag(const Site& site) {
  return site.is_strong() && site.reads &&
         (site.is_tested || site.acquires || (site.is_atomic && site.is_used));
}

findings::EarlyAccess early_access_to(const Buffer& buffer, Address address,
                                      const RunningLaunch& launch, const Site& other) {
  return {.buffer = buffer_of(buffer),
          .offset = address - buffer.address,
          .other_kernel = launch.accesses->kernel->name,
          .other_kind = access_kind_of(other),
          .other = instruction_of(other),
          .is_awaited = launch.is_awaited};
}

// The finding stands at the kernel's line, since a transfer has none.
void check_transfer_side(const Transfer& transfer, const Transfer::Side& side, bool writes,
                         const RunningLaunch& launch, Findings& findings) {
  if (side.buffer == nullptr) {
    return;
  }
  const auto first = side.buffer->address + side.offset;
  for (const auto& line : launch.accesses->lines) {
    const auto address = line.first_within({first, first + transfer.bytes});
    if (!address || !may_be_unfinished(launch, line) || (!writes && !line.site->writes)) {
      continue;
    }
    const auto& kernel = launch.accesses->kernel->name;
    findings.add({.rule = Rule::data_race, .kernel = kernel, .site = line.site}, [&] {
      auto race = early_access_to(*side.buffer, *address, launch, *line.site);
      race.access.kind = writes ? findings::GpuAccessKind::write : findings::GpuAccessKind::read;
      race.access.transfer = transfer.kind;
      return findings::early_access_finding(race);
    });
  }
}

}  // namespace

void check_early_transfer(const Transfer& transfer, const RunningLaunches& running,
                          Findings& findings) {
  for (const auto& launch : running) {
    launch.accesses->sort();
    check_transfer_side(transfer, transfer.from, false, launch, findings);
    check_transfer_side(transfer, transfer.to, true, launch, findings);
  }
}

EarlyAccessCheck::EarlyAccessCheck(RunningLaunches running, Findings& findings, bool follows_ptx)
    : running_(std::move(running)), findings_(findings), follows_ptx_(follows_ptx) {
  for (const auto& launch : running_) {
    launch.accesses->sort();
  }
}

void EarlyAccessCheck::on_launch_begin(const Grid& /*grid*/) {
  blocks_.clear();
  shared_flags_.clear();
  buffers_with_flags_.clear();
}

// One block that holds its trigger back is enough.
void EarlyAccessCheck::on_block_end(ThreadBlock& block) {
  auto& waits = blocks_.of(block);
  waits_before_trigger_ |= waits.has_waited && !waits.has_triggered_early;
  waits = {};
}

void EarlyAccessCheck::on_allocate(Buffer& buffer) {
  shared_flags_.erase(shared_flags_.lower_bound(buffer.data),
                      shared_flags_.lower_bound(buffer.data + buffer.bytes));
}

const std::vector<EarlyAccessCheck::Rival>& EarlyAccessCheck::rivals_in(const Buffer& buffer) {
  const auto [entry, is_new] = rivals_.try_emplace(buffer.address);
  if (!is_new) {
    return entry->second;
  }
  for (const auto& launch : running_) {
    for (const auto& line : launch.accesses->lines) {
      if (may_be_unfinished(launch, line) &&
          line.first_within({buffer.address, buffer.address + buffer.bytes})) {
        entry->second.push_back({&launch, &line});
      }
    }
  }
  return entry->second;
}

// Two atomics are no race. To read a flag that the other kernel has released is as good as a wait.
void EarlyAccessCheck::check(Warp& warp, const WarpAccess& access, const Site& site,
                             const Rival& rival, std::optional<unsigned> issuer) {
  const auto& other = *rival.line->site;
  if (!site.writes && !other.writes) {
    return;
  }
  auto& behind = behind_in(warp);
  Mask early = access.lanes;
  if (rival.launch->is_awaited && !issuer) {
    early &= ~behind;
  } else if (rival.launch->is_awaited && (behind & lane_bit(*issuer)) != 0) {
    return;
  }
  for_each_lane(early, [&](unsigned lane) {
    const auto first = access.buffer->address + access.offset(lane);
    const auto address = rival.line->first_within({first, first + site.bytes});
    if (!address) {
      return;
    }
    if (site.is_strong() && other.is_strong()) {
      if (may_read_flag(site) && other.writes && rival.launch->accesses->has_released) {
        behind |= waiting_with(warp, lane_bit(lane));
      }
      return;
    }
    has_found_race_ = true;
    const bool is_of_library = site.in_library && other.in_library && !follows_ptx_;
    const Findings::Occurrence occurrence{
        .rule = Rule::data_race,
        .severity = is_of_library ? Severity::warning : Severity::error,
        .kernel = warp.grid->kernel.info.name,
        .site = &site,
        .other = &other,
        .is_apart = true};
    findings_.add(occurrence, [&] {
      auto race = early_access_to(*access.buffer, *address, *rival.launch, other);
      race.access = {.kind = access_kind_of(site),
                     .thread = thread_of(warp, issuer.value_or(lane))};
      race.is_readonly = site.is_non_coherent;
      race.is_moved = follows_ptx_;
      race.is_of_library = is_of_library;
      return findings::early_access_finding(race);
    });
  });
}

// In global memory, any flag of a buffer stands for all of them.
void EarlyAccessCheck::pass_through_flag(Warp& warp, const WarpAccess& access, const Site& site) {
  auto& behind = behind_in(warp);
  const auto& buffer = *access.buffer;
  if (may_read_flag(site)) {
    for_each_lane(access.lanes & ~behind, [&](unsigned lane) {
      if (buffer.is_shared ? shared_flags_.contains(access.at(lane))
                           : buffers_with_flags_.contains(buffer.address)) {
        behind |= waiting_with(warp, lane_bit(lane));
      }
    });
  }
  if (!site.writes || (access.lanes & behind) == 0) {
    return;
  }
  if (buffer.is_shared) {
    for_each_lane(access.lanes & behind,
                  [&](unsigned lane) { shared_flags_.insert(access.at(lane)); });
  } else {
    buffers_with_flags_.insert(buffer.address);
  }
}

void EarlyAccessCheck::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                                 const StoredValues* /*values*/) {
  if (site.is_async) {
    return;  // it was checked at its start
  }
  // All else is where the PTX has it.
  const bool is_checked = !follows_ptx_ || site.is_non_coherent || site.is_strong();
  if (!access.buffer->is_shared && is_checked) {
    for (const auto& rival : rivals_in(*access.buffer)) {
      check(warp, access, site, rival);
    }
  }
  if (site.is_strong()) {
    pass_through_flag(warp, access, site);
  }
}

void EarlyAccessCheck::on_async_access(const AsyncTicket& ticket, const WarpAccess& access,
                                       const Site& site) {
  if (!access.buffer->is_shared && !follows_ptx_) {
    for (const auto& rival : rivals_in(*access.buffer)) {
      check(*ticket.warp, access, site, rival, ticket.lane);
    }
  }
}

// Whoever waits for the copy is behind the thread that has started it.
void EarlyAccessCheck::on_async_start(const AsyncTicket& ticket, Mask lanes) {
  if (ticket.barrier == 0 || (behind_in(*ticket.warp) & lanes) == 0) {
    return;
  }
  if (const auto* const buffer = find_shared_buffer(*ticket.warp, ticket.barrier)) {
    shared_flags_.insert(buffer->data + (ticket.barrier - buffer->address));
  }
}

void EarlyAccessCheck::on_exchange(Warp& warp, Mask lanes, const Site& /*site*/) {
  on_warp_barrier(warp, lanes);
}

void EarlyAccessCheck::on_warp_barrier(Warp& warp, Mask lanes) {
  if (auto& behind = behind_in(warp); (behind & lanes) != 0) {
    behind |= lanes;
  }
}

void EarlyAccessCheck::on_barrier_arrive(Warp& warp, unsigned number) {
  blocks_.of(*warp.block).barriers[number] |= behind_in(warp) != 0;
}

// A warp that has exited has arrived too.
void EarlyAccessCheck::on_barrier_complete(ThreadBlock& block, unsigned number) {
  auto& waits = blocks_.of(block);
  const auto& barrier = block.barriers[number];
  const bool has_heard = std::exchange(waits.barriers[number], false);
  if (has_heard || (block.is_block_wide(barrier) && waits.has_waited)) {
    for_each_lane(barrier.waiting, [&](unsigned index) { waits.behind[index] = all_lanes; });
  }
}

void EarlyAccessCheck::on_cluster_arrive(Warp& warp, Mask lanes, const Site& /*site*/) {
  if ((behind_in(warp) & lanes) != 0) {
    clusters_behind_.insert(warp.block->cluster);
  }
}

void EarlyAccessCheck::on_cluster_wait(Warp& warp, Mask lanes) {
  if (clusters_behind_.contains(warp.block->cluster)) {
    behind_in(warp) |= lanes;
  }
}

void EarlyAccessCheck::on_dependency_wait(Warp& warp, Mask lanes) {
  behind_in(warp) |= waiting_with(warp, lanes);
  blocks_.of(*warp.block).has_waited = true;
}

void EarlyAccessCheck::on_trigger(Warp& warp, Mask lanes) {
  blocks_.of(*warp.block).has_triggered_early |= (lanes & behind_in(warp)) == 0;
}

}  // namespace twinptx::emulator
