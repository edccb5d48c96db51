// Which accesses of a launch happen before which (PTX ISA chapter 8, "Causality order").
//
// Barriers only raise a floor: all accesses from before it precede every thread of the block or
// warp. Vector clocks are made only for fences, release and acquire, and barriers among some warps.
//
// A flag orders two threads in four steps, each of which passes a clock on:
//
//   writer:  data = 1;  __threadfence();   its past goes to ThreadClocks::fenced
//            flag = 1;                     from there to the Release of that address
//   reader:  while (flag == 0) {}          from there to ThreadClocks::observed
//            __threadfence();  use(data);  from there to ThreadClocks::acquired
//
// A store with release semantics does the first two at once, and an acquiring load the last two.
//
// Volatile and atomic data is never read from a stale cache, so for it a GPU needs no fence after a
// flag, and much code has none. There, `observed` is enough: see is_handed_over.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "emulator/checks/places.h"
#include "emulator/checks/races/vector_clock.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

struct BlockOrder;
struct ClusterOrder;

// Each holds for the threads of the same block, of the same cluster, or of any.
struct ScopedClocks {
  VectorClock block;
  VectorClock cluster;
  VectorClock device;

  bool operator==(const ScopedClocks&) const = default;
  void join(const ScopedClocks& other);
};

struct ThreadClocks {
  VectorClock acquired;     // happens before the thread's next access
  ScopedClocks observed;    // has come with a flag, and a fence would acquire it
  ScopedClocks fenced;      // would go with the next flag that the thread writes
  VectorClock needs_fence;  // of `observed`: what has come with a lock, or met too narrow a fence

  bool operator==(const ThreadClocks&) const = default;
  void join(const ThreadClocks& other);
};

struct ThreadOrder {
  ThreadClocks clocks;
  // When it last fenced, if its own earlier accesses are not yet in `fenced`.
  Time block_fence = 0;
  Time cluster_fence = 0;
  Time device_fence = 0;
};

struct WarpOrder {
  BlockOrder* block = nullptr;
  unsigned index = 0;
  Time floor = 0;
  std::vector<LaneTimes> lane_floors;  // by lane, after a __syncwarp of some lanes; else empty
  std::vector<ThreadOrder> threads;    // by lane, once one has clocks of its own; else empty
};

// What has been released to an address.
struct Release {
  VectorClock device;
  // For the resident blocks, by number, and for their clusters, by ClusterOrder::key.
  std::vector<std::pair<std::uint64_t, VectorClock>> blocks;
  std::optional<std::uint64_t> free_value;  // if it was last written by a thread that had taken it
};
using Releases = std::unordered_map<Address, Release>;

struct LaunchOrder {
  Releases releases;  // in global memory
  bool any_release = false;
  std::uint64_t ended_blocks = 0;     // all blocks with a lower number have ended
  const Site* block_fence = nullptr;  // the latest with block scope; it only explains a race
};

struct BlockOrder {
  LaunchOrder* launch = nullptr;
  ClusterOrder* cluster = nullptr;
  std::uint64_t number = 0;
  std::vector<WarpOrder> warps;
  Time now = 1;
  Time floor = 0;
  ThreadClocks common;      // of all its threads
  VectorClock floor_clock;  // `floor` as a clock, once that has been needed
  Releases shared_releases;
  std::vector<Address> global_releases;  // those with an entry for this block
  // By number, the unfinished barriers that not all warps wait at, with what they have been given.
  std::map<unsigned, ThreadClocks> partial_barriers;
  bool has_fenced = false;
  VectorClock relayed;  // has come from other blocks, to a thread that has then fenced for this one
  const Site* flag_read = nullptr;       // the latest
  std::vector<const Site*> late_copies;  // asynchronous ones that were on their way at a barrier
  // Even a relaxed arrival at the cluster's barrier orders the threads of one block.
  VectorClock arriving;
  VectorClock arrived;
  std::uint32_t awaited_phases = 0;  // of that barrier, by any of its threads
};

struct ClusterOrder {
  std::vector<BlockOrder*> blocks;  // by rank
  std::uint64_t first_agent = 0;    // those with lower numbers have served other clusters
  // What the arrivals at its barrier have released: in this phase, and in all before it.
  ThreadClocks arriving;
  ThreadClocks arrived;
  std::uint32_t phase = 0;

  [[nodiscard]] bool has_several_blocks() const { return blocks.size() > 1; }
  [[nodiscard]] std::uint64_t key() const { return ~blocks.front()->number; }
  [[nodiscard]] bool has_block(std::uint64_t number) const {
    return std::ranges::find(blocks, number, &BlockOrder::number) != blocks.end();
  }
};

struct AttachedOrder final : Attachment {
  static constexpr auto place = block_order_place;
  BlockOrder order;
};

inline BlockOrder& order_of(const ThreadBlock& block) {
  return block.attachments.find<AttachedOrder>()->order;
}

inline WarpOrder& order_of(const Warp& warp) { return order_of(*warp.block).warps[warp.index]; }

// `cluster` is new, or has ended.
void begin_cluster(Cluster& cluster, LaunchOrder& launch, std::size_t warps,
                   std::uint64_t first_agent);
void end_block(BlockOrder& block);

// One thread of the launch at one time.
struct ThreadTime {
  std::uint64_t block = 0;
  unsigned warp = 0;
  unsigned lane = 0;
  Time time = 0;
};

inline bool covers(const VectorClock& clock, const ThreadTime& access) {
  return access.time < clock.time_of(access.block, access.warp, access.lane);
}

// Whether an access precedes the lane by way of a fence or a partial barrier, and not of a floor.
[[gnu::noinline]] bool has_acquired(const WarpOrder& warp, unsigned lane, ThreadTime access);
// Whether it came with a flag that the lane has read, so that a fence would acquire it.
bool has_observed(const WarpOrder& warp, unsigned lane, const ThreadTime& access);
// Whether that is enough for a volatile or atomic access by the lane.
bool is_handed_over(const WarpOrder& warp, unsigned lane, const ThreadTime& access);

// Barriers within a warp: of all the lanes that have not exited, or of fewer.
void order_whole_warp(WarpOrder& warp, Mask lanes);
void order_some_lanes(WarpOrder& warp, Mask lanes);
// Passes on what the lanes have acquired, without ordering their own accesses.
void share_clocks(WarpOrder& warp, Mask lanes);

// A barrier at which all the threads of the block wait.
void order_whole_block(BlockOrder& block);
// The two halves of any other barrier. Bit i of `waiting` is warp i.
void release_to_barrier(WarpOrder& warp, unsigned number);
void acquire_from_barrier(BlockOrder& block, unsigned number, Mask waiting);

void release_to_cluster_barrier(WarpOrder& warp, Mask lanes, const Site& site);
void end_cluster_phase(const Cluster& cluster);
void acquire_from_cluster_barrier(WarpOrder& warp, Mask lanes);

// All that precedes the next access of any of the lanes.
VectorClock past_until_now(WarpOrder& warp, Mask lanes);
void acquire_clock(WarpOrder& warp, Mask lanes, const VectorClock& clock);
// For the threads of the cluster that later read this address in the block's shared memory.
void release_in_cluster(BlockOrder& owner, Address address, const VectorClock& clock);

void order_fence(WarpOrder& warp, Mask lanes, const Site& site);
// What a kernel that the lane launches now is ordered after.
VectorClock past_for_child(WarpOrder& warp, unsigned lane);

// What the lanes of an atomic or volatile access do to its address.
struct StrongEffect {
  Mask stores = 0;
  Mask takes = 0;  // they change it and test what they found, or wait there with a ticket
  Mask frees = 0;  // they store where they have taken, as the holder of a lock does
  std::uint64_t free_value = 0;  // what was found by the taking
};
// After the access has been checked.
void order_strong_access(WarpOrder& warp, const WarpAccess& access, const Site& site,
                         const StrongEffect& effect);

}  // namespace twinptx::emulator
