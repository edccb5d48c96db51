#include "emulator/checks/races/race_check.h"

#include "emulator/checks/races/race_report.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t most_deferred_reads = 2048;

unsigned conflicting_planes(const Site& site, const Shadow& shadow) {
  unsigned planes =
      site.writes ? plane_pair(plain_writes) | plane_pair(plain_reads) : 1U << plain_writes;
  if (site.scope == Scope::none || shadow.has_block_scope || carries_volatile_data(site)) {
    planes |= plane_pair(strong_writes) | (site.writes ? plane_pair(strong_reads) : 0);
  }
  return planes;
}

// A barrier orders all earlier accesses to shared memory.
void enter_interval(const ThreadBlock& block, Shadow& shadow) {
  if (const std::pair interval(block.number, block.order.floor); shadow.interval != interval) {
    shadow.interval = interval;
    shadow.used_planes = 0;
    shadow.deferred_reads.clear();
  }
}

void remember_deferred_reads(ThreadBlock& block, Shadow& shadow) {
  for (const auto& read : shadow.deferred_reads) {
    check_cells(block.warps[read.warp], read.access, *read.site, read.time, 0, true, nullptr);
  }
  shadow.deferred_reads.clear();
}

void check_transfers(Warp& warp, const WarpAccess& access, const Site& site,
                     const StoredValues* values) {
  auto& machine = warp.grid->machine;
  auto& shadow = *access.buffer->shadow;
  if (const auto& work = machine.history.current().work; shadow.launch != work.number) {
    shadow.launch = work.number;
    shadow.add_work(work);
    shadow.concurrent_transfers = concurrent_transfers(machine, shadow);
  }
  if (shadow.concurrent_transfers.empty()) {
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax(access.offsets);
  for (const auto& transfer : shadow.concurrent_transfers) {
    if ((transfer.writes || site.writes) && access.origin + lowest < transfer.end &&
        transfer.first < access.origin + highest + site.bytes) {
      for_each_lane(access.lanes, [&](unsigned lane) {
        if (access.offset(lane) < transfer.end &&
            transfer.first < access.offset(lane) + site.bytes) {
          report_race_with_transfer({warp, access, site, lane, values}, transfer);
        }
      });
    }
  }
}

}  // namespace

void check_races(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) {
  auto& buffer = *access.buffer;
  auto& block = *warp.block;
  auto& history = warp.grid->machine.history;
  auto& shadow = buffer.shadow ? *buffer.shadow : history.shadow_of(buffer);
  if (site.bytes >> shadow.cell_shift == 0) {
    shadow.narrow_to(static_cast<unsigned>(std::countr_zero(site.bytes)));
  }
  bool defers = false;
  if (buffer.is_shared) {
    enter_interval(block, shadow);
    defers = !site.writes && site.scope == Scope::none;
    if (site.writes || shadow.deferred_reads.size() == most_deferred_reads) {
      remember_deferred_reads(block, shadow);
    }
    if (defers) {
      shadow.deferred_reads.emplace_back(access, &site, warp.index, block.order.now);
    }
  } else {
    shadow.has_block_scope = shadow.has_block_scope || site.scope == Scope::block;
    check_transfers(warp, access, site, values);
    if (shadow.cell_shift == 0) {
      shadow.make_ready(access);
    }
  }
  const auto conflicts = conflicting_planes(site, shadow);
  if (!defers || (conflicts & shadow.used_planes) != 0) {
    history.keep_within_limit(*warp.grid);
    check_cells(warp, access, site, block.order.now, conflicts, !defers, values);
  }
  if (site.scope != Scope::none) {
    order_access(warp, access, site);
  }
}

}  // namespace twinptx::emulator
