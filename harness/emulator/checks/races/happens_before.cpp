#include "emulator/checks/races/happens_before.h"

#include <limits>

#include "emulator/core/execution.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

// Accesses so far have an earlier time than the result.
Time advance(BlockOrder& order) {
  if (order.now == std::numeric_limits<Time>::max()) {
    throw Error("the race check cannot follow a block through more than {} barriers and fences",
                order.now)
        .hint("run with --no-races");
  }
  return ++order.now;
}

LaneTimes times_of(Mask lanes, Time time) {
  LaneTimes times{};
  for_each_lane(lanes, [&](unsigned lane) { times[lane] = time; });
  return times;
}

VectorClock clock_of(const Warp& warp, unsigned index, const LaneTimes& times) {
  return times == LaneTimes{} ? VectorClock() : VectorClock(warp.block->number, index, times);
}

std::vector<ThreadOrder>& threads_of(Warp& warp) {
  warp.order.threads.resize(warp_size);
  return warp.order.threads;
}

// What precedes every lane of the warp.
VectorClock common_past(Warp& warp) {
  auto& block = warp.block->order;
  if (!block.floor_clock) {
    block.floor_clock = clock_of(warp, VectorClock::every_warp, times_of(all_lanes, block.floor));
  }
  auto past = block.common.acquired;
  past.join(block.floor_clock);
  if (warp.order.floor > block.floor) {
    past.join(clock_of(warp, warp.index, times_of(all_lanes, warp.order.floor)));
  }
  return past;
}

// What precedes a lane, apart from its own accesses.
VectorClock past_of(Warp& warp, unsigned lane, VectorClock common) {
  common.join(threads_of(warp)[lane].acquired);
  if (!warp.order.lane_floors.empty()) {
    common.join(clock_of(warp, warp.index, warp.order.lane_floors[lane]));
  }
  return common;
}

// Fences are passed on too: in "write, fence, barrier, one thread sets the flag" the flag carries
// every thread's writes, as it does on a GPU.
ThreadClocks join_lane_clocks(Warp& warp, Mask lanes) {
  ThreadClocks pooled;
  LaneTimes block_fences{};
  LaneTimes device_fences{};
  const ThreadOrder* previous = nullptr;
  for_each_lane(warp.order.threads.empty() ? 0 : lanes, [&](unsigned lane) {
    const auto& thread = warp.order.threads[lane];
    if (previous == nullptr || static_cast<const ThreadClocks&>(thread) != *previous) {
      pooled.join(thread);
    }
    block_fences[lane] = thread.block_fence;
    device_fences[lane] = thread.device_fence;
    previous = &thread;
  });
  if (previous != nullptr) {
    const auto own = clock_of(warp, warp.index, block_fences);
    pooled.fenced.block.join(own);
    pooled.fenced.device.join(
        device_fences == block_fences ? own : clock_of(warp, warp.index, device_fences));
  }
  return pooled;
}

void raise_lane_floors(WarpOrder& order, Mask lanes, Time now) {
  order.lane_floors.resize(warp_size);
  auto floors = times_of(lanes, now);
  for_each_lane(lanes, [&](unsigned lane) {
    std::ranges::transform(floors, order.lane_floors[lane], floors.begin(),
                           [](Time a, Time b) { return std::max(a, b); });
  });
  for_each_lane(lanes, [&](unsigned lane) { order.lane_floors[lane] = floors; });
}

// What a lane's write of a flag carries.
ScopedClocks published_by(Warp& warp, unsigned lane, const Site& site) {
  auto carried = warp.block->order.common.fenced;
  if (!warp.order.threads.empty()) {
    auto& thread = warp.order.threads[lane];
    if (thread.block_fence != 0) {
      thread = {join_lane_clocks(warp, lane_bit(lane))};
    }
    carried.join(thread.fenced);
  }
  if (site.releases) {
    auto past = past_of(warp, lane, common_past(warp));
    past.join(clock_of(warp, warp.index, times_of(lane_bit(lane), advance(warp.block->order))));
    carried.join({past, past});
  }
  return {carried.block, site.scope == Scope::device ? carried.device : VectorClock()};
}

void pass_fence(Warp& warp, unsigned lane, const Site& site, const VectorClock& common) {
  auto& thread = threads_of(warp)[lane];
  const bool for_device = site.scope == Scope::device;
  if (site.acquires) {
    for (const auto* observed : {&warp.block->order.common.observed, &thread.observed}) {
      thread.acquired.join(observed->block);
      thread.acquired.join(for_device ? observed->device : VectorClock());
    }
  }
  if (site.releases) {
    const auto past = past_of(warp, lane, common);
    thread.fenced.join({past, for_device ? past : VectorClock()});
  }
}

VectorClock* block_entry(Release& release, std::uint64_t block) {
  const auto entry =
      std::ranges::find(release.blocks, block, &std::pair<std::uint64_t, VectorClock>::first);
  return entry == release.blocks.end() ? nullptr : &entry->second;
}

void observe_release(Warp& warp, unsigned lane, const Site& site, Release& release) {
  const auto* nearby = block_entry(release, warp.block->number);
  const ScopedClocks seen{nearby == nullptr ? VectorClock() : *nearby,
                          site.scope == Scope::device ? release.device : VectorClock()};
  auto& thread = threads_of(warp)[lane];
  // Drawing a ticket acquires: the programming guide's last-block reduction has no second fence.
  if (site.acquires || site.counts) {
    thread.acquired.join(seen.block);
    thread.acquired.join(seen.device);
  } else {
    thread.observed.join(seen);
  }
}

void add_release(Warp& warp, Releases& releases, Address address, const ScopedClocks& carried) {
  auto& release = releases[address];
  if (auto* nearby = block_entry(release, warp.block->number)) {
    nearby->join(carried.block);
  } else {
    release.blocks.emplace_back(warp.block->number, carried.block);
    if (!in_window(address, shared_window)) {
      warp.block->order.global_releases.push_back(address);
    }
  }
  if (carried.device && !in_window(address, shared_window)) {
    release.device.join(carried.device);
    warp.grid->order.any_release = true;
  }
}

// A store to a flag ends its release sequence, and an atomic update continues it.
void order_lane_access(Warp& warp, unsigned lane, const Site& site, Releases& releases,
                       Address address) {
  if (const auto known = releases.find(address); known != releases.end()) {
    if (!site.reads) {
      known->second.device = {};
      for (auto& [block, clock] : known->second.blocks) {
        clock = {};
      }
    } else if (site.is_used || site.acquires) {
      observe_release(warp, lane, site, known->second);
    }
  }
  if (site.writes) {
    if (const auto carried = published_by(warp, lane, site); carried.block) {
      add_release(warp, releases, address, carried);
    }
  }
}

}  // namespace

void ScopedClocks::join(const ScopedClocks& other) {
  const bool alike = block == device && other.block == other.device;
  block.join(other.block);
  if (alike) {
    device = block;
  } else {
    device.join(other.device);
  }
}

void ThreadClocks::join(const ThreadClocks& other) {
  acquired.join(other.acquired);
  observed.join(other.observed);
  fenced.join(other.fenced);
}

bool has_acquired(const Warp& warp, unsigned lane, std::uint64_t block, unsigned other_warp,
                  unsigned other_lane, Time time) {
  const auto& [floor, lane_floors, threads] = warp.order;
  if (!lane_floors.empty() && block == warp.block->number && other_warp == warp.index &&
      time < lane_floors[lane][other_lane]) {
    return true;
  }
  return time < warp.block->order.common.acquired.time_of(block, other_warp, other_lane) ||
         (!threads.empty() && time < threads[lane].acquired.time_of(block, other_warp, other_lane));
}

void order_warp(Warp& warp, Mask lanes) {
  const auto now = advance(warp.block->order);
  if (lanes == warp.live) {
    warp.order.floor = now;
    warp.order.lane_floors.clear();
  } else {
    raise_lane_floors(warp.order, lanes, now);
  }
  share_clocks(warp, lanes);
}

void share_clocks(Warp& warp, Mask lanes) {
  if (!warp.order.threads.empty()) {
    const auto pooled = join_lane_clocks(warp, lanes);
    for_each_lane(lanes, [&](unsigned lane) { warp.order.threads[lane] = {pooled}; });
  }
}

void order_block(ThreadBlock& block) {
  block.order.floor = advance(block.order);
  block.order.floor_clock = {};
  for (auto& warp : block.warps) {
    if (!warp.order.threads.empty()) {
      block.order.common.join(join_lane_clocks(warp, all_lanes));
      warp.order.threads.clear();
    }
    warp.order.lane_floors.clear();
  }
}

void release_to_barrier(Warp& warp, ThreadClocks& barrier) {
  barrier.join(join_lane_clocks(warp, all_lanes));
  barrier.acquired.join(
      clock_of(warp, warp.index, times_of(all_lanes, advance(warp.block->order))));
}

void acquire_from_barrier(Warp& warp, const ThreadClocks& barrier) {
  std::ranges::fill(threads_of(warp), ThreadOrder{barrier});
}

void order_fence(Warp& warp, Mask lanes, const Site& site) {
  auto& block = warp.block->order;
  const bool for_device = site.scope == Scope::device;
  const auto now = advance(block);
  const auto common = common_past(warp);
  block.fence = &site;
  warp.grid->order.block_fence = for_device ? warp.grid->order.block_fence : &site;
  // Neighbouring lanes mostly know the same, and then share the result.
  std::optional<std::pair<ThreadClocks, ThreadClocks>> last_change;
  for_each_lane(lanes, [&](unsigned lane) {
    auto& thread = threads_of(warp)[lane];
    if (!last_change || last_change->first != thread || !warp.order.lane_floors.empty()) {
      last_change.emplace(thread, thread);
      pass_fence(warp, lane, site, common);
      last_change->second = thread;
    }
    static_cast<ThreadClocks&>(thread) = last_change->second;
    if (site.releases) {
      thread.block_fence = now;
      thread.device_fence = for_device ? now : thread.device_fence;
    }
  });
}

void order_access(Warp& warp, const WarpAccess& access, const Site& site) {
  auto& block = warp.block->order;
  auto& releases = access.buffer->is_shared ? block.shared_releases : warp.grid->order.releases;
  block.flag_read = site.is_tested || (site.counts && site.is_used) ? &site : block.flag_read;
  if (site.scope == Scope::block && !access.buffer->is_shared) {
    warp.grid->order.block_flag = &site;
  }
  if (releases.empty() && block.fence == nullptr && !site.releases) {
    return;
  }
  for_each_lane(access.lanes, [&](unsigned lane) {
    order_lane_access(warp, lane, site, releases, access.buffer->address + access.offset(lane));
  });
}

void end_block_order(ThreadBlock& block) {
  auto& releases = block.warps.front().grid->order.releases;
  for (const auto address : block.order.global_releases) {
    auto& release = releases[address];
    std::erase_if(release.blocks, [&](const auto& entry) { return entry.first == block.number; });
    if (release.blocks.empty() && !release.device) {
      releases.erase(address);
    }
  }
  block.order = {};
  for (auto& warp : block.warps) {
    warp.order.floor = 0;
    warp.order.lane_floors.clear();
    warp.order.threads.clear();
  }
}

}  // namespace twinptx::emulator
