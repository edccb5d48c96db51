#include "emulator/checks/races/block_lifetime.h"

#include "emulator/checks/races/race_report.h"
#include "emulator/core/faults.h"
#include "model/findings/async_work.h"

namespace twinptx::emulator {
namespace {

// What at least one of its threads has acquired, or has seen a flag of.
VectorClock known_to_any_thread(const BlockOrder& block) {
  VectorClock known;
  const auto add = [&](const ThreadClocks& clocks) {
    for (const auto* clock : {&clocks.acquired, &clocks.observed.block, &clocks.observed.cluster,
                              &clocks.observed.device}) {
      known.join(*clock);
    }
  };
  add(block.common);
  for (const auto& warp : block.warps) {
    const ThreadClocks* previous = nullptr;
    for (const auto& thread : warp.threads) {
      if (previous == nullptr || *previous != thread.clocks) {
        add(thread.clocks);
      }
      previous = &thread.clocks;
    }
  }
  return known;
}

void report_use(Warp& warp, const Site& site, Severity severity,
                const findings::UseOfAbsentBlock& use) {
  Findings::Occurrence occurrence{Rule::data_race, severity, warp.grid->kernel.info.name, &site};
  occurrence.is_apart = use.is_before_start;
  warp.worker->findings.add(occurrence,
                            [&] { return Finding{.cause = cause_of(use), .values = use}; });
}

findings::UseOfAbsentBlock use_of(const Warp& warp, unsigned lane, const Site& site,
                                  const Buffer& buffer, std::uint64_t offset) {
  return {.access = {.kind = access_kind_of(site),
                     .thread = thread_of(warp, lane),
                     .instruction = instruction_of(site)},
          .buffer = buffer_of(buffer),
          .offset = offset,
          .owner_rank = buffer.owner->rank};
}

}  // namespace

void BlockLifetimes::note_use(Warp& warp, const WarpAccess& access, const Site& site) {
  const auto& block = order_of(*warp.block);
  const auto first = first_lane(access.lanes);
  if (block.awaited_phases == 0 && block.flag_read == nullptr) {
    auto early = use_of(warp, first, site, *access.buffer, access.offset(first));
    early.is_before_start = true;
    report_use(warp, site, Severity::warning, early);
  }
  auto& use = uses_[access.buffer->owner->number][{block.number, warp.index, site.number}];
  use.warp = &warp;
  use.buffer = access.buffer;
  use.offset = access.offset(first);
  use.phase = block.cluster->phase + ((warp.in_cluster_barrier & access.lanes) != 0 ? 1 : 0);
  for_each_lane(access.lanes, [&](unsigned lane) { use.times[lane] = block.now; });
}

void BlockLifetimes::note_use(const Agent& agent, const AsyncTicket& ticket,
                              const WarpAccess& access, const Site& site) {
  uses_[access.buffer->owner->number][{agent.number, 0, site.number}] = {
      .warp = ticket.warp,
      .buffer = access.buffer,
      .offset = access.offset(first_lane(access.lanes)),
      .times = {ticket.sequence},
      .ticket = ticket};
}

void BlockLifetimes::check_exit(const ThreadBlock& block, AsyncAgents& agents) {
  const auto uses = uses_.extract(block.number);
  if (uses.empty()) {
    return;
  }
  const auto& owner = order_of(block);
  const auto known = known_to_any_thread(owner);
  for (const auto& [user, use] : uses.mapped()) {
    const auto [number, warp, site_number] = user;
    const auto& site = use.warp->grid->program.site(site_number);
    // A flag carries no clock that covers its own write.
    const bool may_be_awaited_flag =
        site.is_strong() && !site.releases && owner.flag_read != nullptr;
    if (!use.ticket && (may_be_awaited_flag || owner.awaited_phases > use.phase)) {
      continue;
    }
    // The wait that is missing has its finding.
    if (use.ticket && agents.find(*use.ticket)->has_raced) {
      continue;
    }
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if (use.times[lane] == 0 || covers(known, {number, warp, lane, use.times[lane]})) {
        continue;
      }
      auto late =
          use_of(*use.warp, use.ticket ? use.ticket->lane : lane, site, *use.buffer, use.offset);
      if (use.ticket) {
        late.access.async = async_work_of(use.ticket->queue);
      }
      late.is_own_block = use.warp->block == &block;
      report_use(*use.warp, site, Severity::error, late);
      break;
    }
  }
}

}  // namespace twinptx::emulator
