#include "emulator/checks/races/happens_before.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <optional>

#include "emulator/core/buffer.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

// Accesses so far have an earlier time than the result.
Time advance(BlockOrder& block) {
  if (block.now == std::numeric_limits<Time>::max()) {
    throw Error("the race check cannot follow a block through more than {} barriers and fences",
                block.now)
        .hint("run with --no-races");
  }
  return ++block.now;
}

LaneTimes times_of(Mask lanes, Time time) {
  LaneTimes times{};
  for_each_lane(lanes, [&](unsigned lane) { times[lane] = time; });
  return times;
}

VectorClock clock_of(const BlockOrder& block, unsigned warp, const LaneTimes& times) {
  if (times == LaneTimes{}) {
    return {};
  }
  return {block.number, warp, times};
}

VectorClock clock_of(const WarpOrder& warp, const LaneTimes& times) {
  return clock_of(*warp.block, warp.index, times);
}

// Covers all that the lanes have done so far.
VectorClock clock_until_now(WarpOrder& warp, Mask lanes) {
  return clock_of(warp, times_of(lanes, advance(*warp.block)));
}

// Leaves out what an instruction of that scope cannot pass on.
ScopedClocks within(Scope scope, ScopedClocks clocks) {
  if (scope != Scope::device) {
    clocks.device = {};
  }
  return clocks;
}

std::vector<ThreadOrder>& threads_of(WarpOrder& warp) {
  warp.threads.resize(warp_size);
  return warp.threads;
}

// What precedes every lane of the warp.
VectorClock common_past(WarpOrder& warp) {
  auto& block = *warp.block;
  if (!block.floor_clock) {
    block.floor_clock = clock_of(block, VectorClock::every_warp, times_of(all_lanes, block.floor));
  }
  auto past = block.common.acquired;
  past.join(block.floor_clock);
  if (warp.floor > block.floor) {
    past.join(clock_of(warp, times_of(all_lanes, warp.floor)));
  }
  return past;
}

// What precedes a lane, apart from its own accesses.
VectorClock past_of(WarpOrder& warp, unsigned lane, VectorClock common) {
  common.join(threads_of(warp)[lane].clocks.acquired);
  if (!warp.lane_floors.empty()) {
    common.join(clock_of(warp, warp.lane_floors[lane]));
  }
  return common;
}

// Fences are passed on too: in "write, fence, barrier, one thread sets the flag" the flag carries
// every thread's writes, as it does on a GPU.
ThreadClocks join_lane_clocks(const WarpOrder& warp, Mask lanes) {
  ThreadClocks joined;
  if (warp.threads.empty()) {
    return joined;
  }
  LaneTimes block_fences{};
  LaneTimes device_fences{};
  const ThreadClocks* previous = nullptr;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto& thread = warp.threads[lane];
    if (previous == nullptr || thread.clocks != *previous) {
      joined.join(thread.clocks);
    }
    block_fences[lane] = thread.block_fence;
    device_fences[lane] = thread.device_fence;
    previous = &thread.clocks;
  });
  const auto own = clock_of(warp, block_fences);
  joined.fenced.block.join(own);
  if (device_fences == block_fences) {
    joined.fenced.device.join(own);
  } else {
    joined.fenced.device.join(clock_of(warp, device_fences));
  }
  return joined;
}

// What a lane's write of a flag carries.
ScopedClocks released_by(WarpOrder& warp, unsigned lane, const Site& site) {
  auto carried = warp.block->common.fenced;
  if (!warp.threads.empty()) {
    auto& thread = warp.threads[lane];
    if (thread.block_fence != 0) {
      thread = {join_lane_clocks(warp, lane_bit(lane))};
    }
    carried.join(thread.clocks.fenced);
  }
  if (site.releases) {
    auto past = past_of(warp, lane, common_past(warp));
    past.join(clock_until_now(warp, lane_bit(lane)));
    carried.join({past, past});
  }
  return within(site.scope, std::move(carried));
}

void pass_fence(WarpOrder& warp, unsigned lane, const Site& site, const VectorClock& common) {
  auto& clocks = threads_of(warp)[lane].clocks;
  if (site.acquires) {
    for (const auto* observed : {&warp.block->common.observed, &clocks.observed}) {
      clocks.acquired.join(observed->block);
      if (site.scope == Scope::device) {
        clocks.acquired.join(observed->device);
      } else {
        clocks.needs_fence.join(observed->device);
        warp.block->relayed.join(observed->device);
      }
      if (site.scope == Scope::device && observed->block) {
        clocks.acquired.join(warp.block->relayed);
      }
    }
  }
  if (site.releases) {
    const auto past = past_of(warp, lane, common);
    clocks.fenced.join(within(site.scope, {past, past}));
  }
}

VectorClock* released_in_block(Release& release, std::uint64_t block) {
  for (auto& [number, clock] : release.blocks) {
    if (number == block) {
      return &clock;
    }
  }
  return nullptr;
}

void observe_release(WarpOrder& warp, unsigned lane, const Site& site, Release& release,
                     bool takes_lock) {
  ScopedClocks seen;
  if (const auto* in_block = released_in_block(release, warp.block->number)) {
    seen.block = *in_block;
  }
  if (site.scope == Scope::device) {
    seen.device = release.device;
  }
  auto& clocks = threads_of(warp)[lane].clocks;
  // Drawing a ticket acquires: the programming guide's last-block reduction has no second fence.
  if (site.acquires || site.counts) {
    clocks.acquired.join(seen.block);
    clocks.acquired.join(seen.device);
  } else {
    clocks.observed.join(seen);
  }
  if (takes_lock) {
    clocks.needs_fence.join(seen.block);
    clocks.needs_fence.join(seen.device);
  }
}

void add_release(BlockOrder& block, Release& release, Address address,
                 const ScopedClocks& carried) {
  const bool is_global = !in_window(address, shared_window);
  if (auto* in_block = released_in_block(release, block.number)) {
    in_block->join(carried.block);
  } else {
    release.blocks.emplace_back(block.number, carried.block);
    if (is_global) {
      block.global_releases.push_back(address);
    }
  }
  if (carried.device && is_global) {
    release.device.join(carried.device);
    block.launch->any_release = true;
  }
}

void end_release_sequence(Release& release) {
  release.device = {};
  for (auto& [number, clock] : release.blocks) {
    clock = {};
  }
}

// A store to a flag ends its release sequence, and an atomic update continues it.
//
// An address is a lock if a thread finds it as the last holder found it, and then left it.
void order_lane_access(WarpOrder& warp, unsigned lane, const Site& site, const StrongEffect& effect,
                       Releases& releases, Address address) {
  const auto has = [&](Mask lanes) { return (lanes & lane_bit(lane)) != 0; };
  const auto known = releases.find(address);
  auto* release = known == releases.end() ? nullptr : &known->second;
  if (release != nullptr && !site.reads) {
    end_release_sequence(*release);
  } else if (release != nullptr && (site.is_used || site.acquires)) {
    const bool takes_lock = has(effect.takes) && release->free_value == effect.free_value;
    observe_release(warp, lane, site, *release, takes_lock);
  }
  if (!has(effect.stores)) {
    return;
  }
  if (const auto carried = released_by(warp, lane, site); carried.block) {
    release = &releases[address];
    add_release(*warp.block, *release, address, carried);
  }
  if (release != nullptr && has(effect.frees)) {
    release->free_value = effect.free_value;
  } else if (release != nullptr && !site.is_tested) {
    release->free_value.reset();
  }
}

}  // namespace

// Where the two clocks are equal they stay one, which halves the work of later joins.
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
  needs_fence.join(other.needs_fence);
}

void begin_block(BlockOrder& block, LaunchOrder& launch, std::uint64_t number, std::size_t warps) {
  assert(block.launch == nullptr && block.now == 1);
  block.launch = &launch;
  block.number = number;
  while (block.warps.size() < warps) {
    block.warps.push_back({.block = &block, .index = static_cast<unsigned>(block.warps.size())});
  }
}

void end_block(BlockOrder& block) {
  auto& releases = block.launch->releases;
  for (const auto address : block.global_releases) {
    auto& release = releases[address];
    std::erase_if(release.blocks, [&](const auto& entry) { return entry.first == block.number; });
    if (release.blocks.empty() && !release.device) {
      releases.erase(address);
    }
  }
  // The warps keep their memory for the next block.
  block = {.warps = std::move(block.warps)};
  for (auto& warp : block.warps) {
    warp.floor = 0;
    warp.lane_floors.clear();
    warp.threads.clear();
  }
}

bool has_acquired(const WarpOrder& warp, unsigned lane, ThreadTime access) {
  const bool same_warp = access.block == warp.block->number && access.warp == warp.index;
  if (same_warp && !warp.lane_floors.empty() && access.time < warp.lane_floors[lane][access.lane]) {
    return true;
  }
  if (covers(warp.block->common.acquired, access)) {
    return true;
  }
  return !warp.threads.empty() && covers(warp.threads[lane].clocks.acquired, access);
}

bool has_observed(const WarpOrder& warp, unsigned lane, const ThreadTime& access) {
  const auto observed_in = [&](const ThreadClocks& clocks) {
    return covers(clocks.observed.block, access) || covers(clocks.observed.device, access);
  };
  if (observed_in(warp.block->common)) {
    return true;
  }
  return !warp.threads.empty() && observed_in(warp.threads[lane].clocks);
}

bool is_handed_over(const WarpOrder& warp, unsigned lane, const ThreadTime& access) {
  const auto& common = warp.block->common;
  const auto& own = warp.threads.empty() ? common : warp.threads[lane].clocks;
  const bool has_flag_of_block = common.observed.block || own.observed.block;
  if (!has_flag_of_block && !common.observed.device && !own.observed.device) {
    return false;
  }
  if (covers(common.needs_fence, access) || covers(own.needs_fence, access)) {
    return false;
  }
  return has_observed(warp, lane, access) ||
         (has_flag_of_block && covers(warp.block->relayed, access));
}

void order_whole_warp(WarpOrder& warp, Mask lanes) {
  warp.floor = advance(*warp.block);
  warp.lane_floors.clear();
  share_clocks(warp, lanes);
}

void order_some_lanes(WarpOrder& warp, Mask lanes) {
  warp.lane_floors.resize(warp_size);
  auto floors = times_of(lanes, advance(*warp.block));
  for_each_lane(lanes, [&](unsigned lane) {
    std::ranges::transform(floors, warp.lane_floors[lane], floors.begin(),
                           [](Time a, Time b) { return std::max(a, b); });
  });
  for_each_lane(lanes, [&](unsigned lane) { warp.lane_floors[lane] = floors; });
  share_clocks(warp, lanes);
}

void share_clocks(WarpOrder& warp, Mask lanes) {
  if (!warp.threads.empty()) {
    const auto joined = join_lane_clocks(warp, lanes);
    for_each_lane(lanes, [&](unsigned lane) { warp.threads[lane] = {joined}; });
  }
}

void order_whole_block(BlockOrder& block) {
  block.floor = advance(block);
  block.floor_clock = {};
  for (auto& warp : block.warps) {
    if (!warp.threads.empty()) {
      block.common.join(join_lane_clocks(warp, all_lanes));
      warp.threads.clear();
    }
    warp.lane_floors.clear();
  }
}

void release_to_barrier(WarpOrder& warp, unsigned number) {
  auto& barrier = warp.block->partial_barriers[number];
  barrier.join(join_lane_clocks(warp, all_lanes));
  barrier.acquired.join(clock_until_now(warp, all_lanes));
}

// A warp that waits has released its own clocks, so it can take the barrier's in their place.
void acquire_from_barrier(BlockOrder& block, unsigned number, Mask waiting) {
  const auto barrier = block.partial_barriers.extract(number);
  assert(!barrier.empty());
  for_each_lane(waiting, [&](unsigned index) {
    std::ranges::fill(threads_of(block.warps[index]), ThreadOrder{barrier.mapped()});
  });
}

void order_fence(WarpOrder& warp, Mask lanes, const Site& site) {
  assert(site.is_strong());
  auto& block = *warp.block;
  const auto now = advance(block);
  const auto common = common_past(warp);
  block.has_fenced = true;
  if (site.scope == Scope::block) {
    block.launch->block_fence = &site;
  }
  // Neighbouring lanes mostly have the same clocks, and then share the result.
  std::optional<ThreadClocks> last_before;
  ThreadClocks last_after;
  for_each_lane(lanes, [&](unsigned lane) {
    auto& thread = threads_of(warp)[lane];
    if (last_before == thread.clocks && warp.lane_floors.empty()) {
      thread.clocks = last_after;
    } else {
      last_before = thread.clocks;
      pass_fence(warp, lane, site, common);
      last_after = thread.clocks;
    }
    if (site.releases) {
      thread.block_fence = now;
    }
    if (site.releases && site.scope == Scope::device) {
      thread.device_fence = now;
    }
  });
}

// A launch is a fence, so what has only come with a flag counts too.
VectorClock past_for_child(WarpOrder& warp, unsigned lane) {
  auto past = past_of(warp, lane, common_past(warp));
  for (const auto* clocks : {&warp.block->common, &warp.threads[lane].clocks}) {
    past.join(clocks->observed.block);
    past.join(clocks->observed.device);
  }
  past.join(clock_until_now(warp, lane_bit(lane)));
  return past;
}

void order_strong_access(WarpOrder& warp, const WarpAccess& access, const Site& site,
                         const StrongEffect& effect) {
  auto& block = *warp.block;
  const auto& buffer = *access.buffer;
  if (site.is_tested || (site.counts && site.is_used)) {
    block.flag_read = &site;
  }
  auto& releases = buffer.is_shared ? block.shared_releases : block.launch->releases;
  if (releases.empty() && !block.has_fenced && !site.releases) {
    return;  // there is nothing to acquire, and nothing to release
  }
  for_each_lane(access.lanes, [&](unsigned lane) {
    order_lane_access(warp, lane, site, effect, releases, buffer.address + access.offset(lane));
  });
}

}  // namespace twinptx::emulator
