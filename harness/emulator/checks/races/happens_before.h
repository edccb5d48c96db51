// Which accesses of a launch happen before which (PTX ISA chapter 8, "Causality order").
//
// Barriers only move a floor: all accesses from before it precede every thread of the block or
// warp. Clocks are made only for fences, release and acquire, and barriers among some warps.
#pragma once

#include <unordered_map>
#include <vector>

#include "emulator/checks/races/vector_clock.h"
#include "emulator/core/site.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

struct Warp;
struct ThreadBlock;

// `device` holds for threads of any block, `block` for those of the same one.
struct ScopedClocks {
  VectorClock block;
  VectorClock device;

  bool operator==(const ScopedClocks&) const = default;
  void join(const ScopedClocks& other);
};

struct ThreadClocks {
  VectorClock acquired;   // happens before the thread's next access
  ScopedClocks observed;  // has come with a flag, and a fence would acquire it
  ScopedClocks fenced;    // would go with the next flag that the thread writes

  bool operator==(const ThreadClocks&) const = default;
  void join(const ThreadClocks& other);
};

struct ThreadOrder : ThreadClocks {
  // When it last fenced, if its own earlier accesses are not yet in `fenced`.
  Time block_fence = 0;
  Time device_fence = 0;
};

struct WarpOrder {
  Time floor = 0;
  std::vector<LaneTimes> lane_floors;  // by lane, after a __syncwarp of some lanes; else empty
  std::vector<ThreadOrder> threads;    // by lane, once one knows more than its block; else empty
};

// What has been released to an address.
struct Release {
  VectorClock device;
  std::vector<std::pair<std::uint64_t, VectorClock>> blocks;  // for the resident ones
};
using Releases = std::unordered_map<std::uint64_t, Release>;

struct BlockOrder {
  Time now = 1;
  Time floor = 0;
  ThreadClocks common;      // of all its threads
  VectorClock floor_clock;  // `floor` as a clock, once that has been needed
  Releases shared_releases;
  std::vector<std::uint64_t> global_releases;  // addresses with an entry for this block
  // These two only explain a race.
  const Site* flag_read = nullptr;
  const Site* fence = nullptr;
};

struct GridOrder {
  Releases releases;
  bool any_release = false;
  std::uint64_t ended_blocks = 0;  // all blocks with a lower number have ended
  // These two only explain a race.
  const Site* block_fence = nullptr;
  const Site* block_flag = nullptr;
};

// Whether what a lane of another warp, or of this one, did at `time` precedes this lane by way of
// a fence or a partial barrier.
[[gnu::noinline]] bool has_acquired(const Warp& warp, unsigned lane, std::uint64_t block,
                                    unsigned other_warp, unsigned other_lane, Time time);

void order_warp(Warp& warp, Mask lanes);
// Passes on what the lanes have acquired, without ordering their own accesses.
void share_clocks(Warp& warp, Mask lanes);
// A barrier at which all the threads of the block wait.
void order_block(ThreadBlock& block);
// The two halves of any other barrier.
void release_to_barrier(Warp& warp, ThreadClocks& barrier);
void acquire_from_barrier(Warp& warp, const ThreadClocks& barrier);

void order_fence(Warp& warp, Mask lanes, const Site& site);
// For an atomic or volatile access, after it has been checked.
void order_access(Warp& warp, const WarpAccess& access, const Site& site);
void end_block_order(ThreadBlock& block);

}  // namespace twinptx::emulator
