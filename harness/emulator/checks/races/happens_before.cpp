#include "emulator/checks/races/happens_before.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <optional>

#include "emulator/core/buffer.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

struct AttachedCluster final : Attachment {
  static constexpr auto place = cluster_order_place;
  ClusterOrder order;
};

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
  if (scope < Scope::cluster) {
    clocks.cluster = {};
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
  LaneTimes cluster_fences{};
  LaneTimes device_fences{};
  const ThreadClocks* previous = nullptr;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto& thread = warp.threads[lane];
    if (previous == nullptr || thread.clocks != *previous) {
      joined.join(thread.clocks);
    }
    block_fences[lane] = thread.block_fence;
    cluster_fences[lane] = thread.cluster_fence;
    device_fences[lane] = thread.device_fence;
    previous = &thread.clocks;
  });
  const auto own = clock_of(warp, block_fences);
  const auto clock_or_own = [&](const LaneTimes& times) {
    return times == block_fences ? own : clock_of(warp, times);
  };
  joined.fenced.join({own, clock_or_own(cluster_fences), clock_or_own(device_fences)});
  return joined;
}

// Neighbouring lanes mostly have the same clocks, and then share the result.
void join_into_lanes(WarpOrder& warp, Mask lanes, const ThreadClocks& other) {
  std::optional<ThreadClocks> last_before;
  ThreadClocks last_after;
  for_each_lane(lanes, [&](unsigned lane) {
    auto& clocks = threads_of(warp)[lane].clocks;
    if (last_before != clocks) {
      last_before = last_after = clocks;
      last_after.join(other);
    }
    clocks = last_after;
  });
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
    carried.join({past, past, past});
  }
  return within(site.scope, std::move(carried));
}

void pass_fence(WarpOrder& warp, unsigned lane, const Site& site, const VectorClock& common) {
  auto& clocks = threads_of(warp)[lane].clocks;
  if (site.acquires) {
    for (const auto* observed : {&warp.block->common.observed, &clocks.observed}) {
      clocks.acquired.join(observed->block);
      auto& from_cluster = site.scope >= Scope::cluster ? clocks.acquired : clocks.needs_fence;
      from_cluster.join(observed->cluster);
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
    clocks.fenced.join(within(site.scope, {past, past, past}));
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

ScopedClocks seen_in(Release& release, const BlockOrder& block, Scope scope) {
  ScopedClocks seen;
  if (const auto* in_block = released_in_block(release, block.number)) {
    seen.block = *in_block;
  }
  if (scope >= Scope::cluster && block.cluster->has_several_blocks()) {
    if (const auto* in_cluster = released_in_block(release, block.cluster->key())) {
      seen.cluster = *in_cluster;
    }
  }
  if (scope == Scope::device) {
    seen.device = release.device;
  }
  return seen;
}

void observe_release(WarpOrder& warp, unsigned lane, const Site& site, Release& release,
                     bool takes_lock) {
  const auto seen = seen_in(release, *warp.block, site.scope);
  auto& clocks = threads_of(warp)[lane].clocks;
  // Drawing a ticket acquires: the programming guide's last-block reduction has no second fence.
  if (site.acquires || site.counts) {
    clocks.acquired.join(seen.block);
    clocks.acquired.join(seen.cluster);
    clocks.acquired.join(seen.device);
  } else {
    clocks.observed.join(seen);
  }
  if (takes_lock) {
    clocks.needs_fence.join(seen.block);
    clocks.needs_fence.join(seen.cluster);
    clocks.needs_fence.join(seen.device);
  }
}

// Returns whether the entry is new.
bool add_to_entry(Release& release, std::uint64_t key, const VectorClock& clock) {
  if (auto* const entry = released_in_block(release, key)) {
    entry->join(clock);
    return false;
  }
  release.blocks.emplace_back(key, clock);
  return true;
}

void add_release(BlockOrder& block, Release& release, Address address,
                 const ScopedClocks& carried) {
  const bool is_global = !in_window(address, shared_window);
  if (add_to_entry(release, block.number, carried.block) && is_global) {
    block.global_releases.push_back(address);
  }
  if (carried.cluster && block.cluster->has_several_blocks()) {
    add_to_entry(release, block.cluster->key(), carried.cluster);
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

// Whole warps wait and arrive at an mbarrier, and one join serves all their lanes.
void order_at_mbarrier(WarpOrder& warp, Mask lanes, const Site& site, Releases& releases,
                       Address address) {
  assert(site.scope == Scope::cluster && site.acquires != site.releases);
  if (site.releases) {
    const auto past = past_until_now(warp, lanes);
    add_release(*warp.block, releases[address], address, {.block = past, .cluster = past});
  } else if (const auto release = releases.find(address); release != releases.end()) {
    auto seen = seen_in(release->second, *warp.block, site.scope);
    seen.cluster.join(seen.block);
    acquire_clock(warp, lanes, seen.cluster);
  }
}

}  // namespace

// Where the clocks are equal they stay one, which saves most of the work of later joins.
void ScopedClocks::join(const ScopedClocks& other) {
  const bool cluster_is_alike = cluster == block && other.cluster == other.block;
  const bool device_is_alike = device == cluster && other.device == other.cluster;
  block.join(other.block);
  if (cluster_is_alike) {
    cluster = block;
  } else {
    cluster.join(other.cluster);
  }
  if (device_is_alike) {
    device = cluster;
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

void begin_cluster(Cluster& cluster, LaunchOrder& launch, std::size_t warps,
                   std::uint64_t first_agent) {
  auto* attached = cluster.attachments.find<AttachedCluster>();
  if (attached == nullptr) {
    attached = &cluster.attachments.add<AttachedCluster>();
    for (auto& block : cluster.blocks) {
      attached->order.blocks.push_back(&block.attachments.add<AttachedOrder>().order);
    }
  }
  auto& order = attached->order;
  order = {.blocks = std::move(order.blocks), .first_agent = first_agent};
  for (const auto& each : cluster.blocks) {
    auto& block = order_of(each);
    assert(block.launch == nullptr && block.now == 1);
    block.launch = &launch;
    block.cluster = &order;
    block.number = each.number;
    while (block.warps.size() < warps) {
      block.warps.push_back({.block = &block, .index = static_cast<unsigned>(block.warps.size())});
    }
  }
}

void end_block(BlockOrder& block) {
  auto& releases = block.launch->releases;
  for (const auto address : block.global_releases) {
    auto& release = releases[address];
    std::erase_if(release.blocks, [&](const auto& entry) {
      return entry.first == block.number || entry.first == block.cluster->key();
    });
    if (release.blocks.empty() && !release.device) {
      releases.erase(address);
    }
  }
  // The warps keep their memory for the next block.
  block = {.number = block.number, .warps = std::move(block.warps)};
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
    return covers(clocks.observed.block, access) || covers(clocks.observed.cluster, access) ||
           covers(clocks.observed.device, access);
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
  const bool has_flag_of_cluster = common.observed.cluster || own.observed.cluster;
  if (!has_flag_of_block && !has_flag_of_cluster && !common.observed.device &&
      !own.observed.device) {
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

// As at a barrier of the block, what the lanes have fenced or observed is passed on too.
void release_to_cluster_barrier(WarpOrder& warp, Mask lanes, const Site& site) {
  auto& block = *warp.block;
  const auto past = past_until_now(warp, lanes);
  auto clocks = block.common;
  clocks.join(join_lane_clocks(warp, lanes));
  auto& arriving = block.cluster->arriving;
  block.arriving.join(past);
  if (site.releases) {
    arriving.acquired.join(past);
    arriving.fenced.device.join(clocks.fenced.device);
    arriving.observed.device.join(clocks.observed.device);
  } else {
    arriving.acquired.join(clocks.fenced.cluster);
  }
}

// The barrier has waited for the threads that have exited too.
void end_cluster_phase(const Cluster& cluster) {
  auto& order = cluster.attachments.find<AttachedCluster>()->order;
  for (const auto& each : cluster.blocks) {
    for (const auto& warp : each.warps) {
      if (warp.live != all_lanes) {
        order.arriving.acquired.join(past_until_now(order_of(warp), ~warp.live));
      }
    }
    order_of(each).arrived = order_of(each).arriving;
  }
  order.arrived = order.arriving;
  ++order.phase;
}

void acquire_from_cluster_barrier(WarpOrder& warp, Mask lanes) {
  auto& block = *warp.block;
  auto arrived = block.cluster->arrived;
  arrived.acquired.join(block.arrived);
  // A clock of a wide scope is a part of those of the narrower ones.
  arrived.fenced.block = arrived.fenced.cluster = arrived.fenced.device;
  block.awaited_phases = block.cluster->phase;
  join_into_lanes(warp, lanes, arrived);
}

VectorClock past_until_now(WarpOrder& warp, Mask lanes) {
  auto past = common_past(warp);
  if (!warp.threads.empty()) {
    VectorClock latest;
    for_each_lane(lanes, [&](unsigned lane) {
      if (const auto& acquired = warp.threads[lane].clocks.acquired; acquired != latest) {
        past.join(acquired);
        latest = acquired;
      }
    });
  }
  if (!warp.lane_floors.empty()) {
    for_each_lane(lanes, [&](unsigned lane) { past.join(clock_of(warp, warp.lane_floors[lane])); });
  }
  past.join(clock_until_now(warp, lanes));
  return past;
}

void acquire_clock(WarpOrder& warp, Mask lanes, const VectorClock& clock) {
  join_into_lanes(warp, lanes, {.acquired = clock});
}

void release_in_cluster(BlockOrder& owner, Address address, const VectorClock& clock) {
  add_release(owner, owner.shared_releases[address], address, {.block = clock, .cluster = clock});
}

void order_fence(WarpOrder& warp, Mask lanes, const Site& site) {
  assert(site.is_strong());
  auto& block = *warp.block;
  const auto now = advance(block);
  const auto common = common_past(warp);
  block.has_fenced = true;
  if (site.scope < Scope::device) {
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
    if (site.releases && site.scope >= Scope::cluster) {
      thread.cluster_fence = now;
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
  auto& releases =
      buffer.is_shared ? order_of(*buffer.owner).shared_releases : block.launch->releases;
  if (releases.empty() && !block.has_fenced && !site.releases) {
    return;  // there is nothing to acquire, and nothing to release
  }
  if (site.is_mbarrier && site.acquires != site.releases &&
      access.shape == WarpAccess::Shape::uniform) {
    order_at_mbarrier(warp, access.lanes, site, releases,
                      buffer.address + access.offset(first_lane(access.lanes)));
    return;
  }
  for_each_lane(access.lanes, [&](unsigned lane) {
    order_lane_access(warp, lane, site, effect, releases, buffer.address + access.offset(lane));
  });
}

}  // namespace twinptx::emulator
