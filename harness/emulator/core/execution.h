// The state of a running kernel: its grid, the resident blocks and their warps.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <vector>

#include "emulator/checks/races/happens_before.h"
#include "emulator/core/code.h"
#include "emulator/core/cycle_watch.h"
#include "emulator/core/machine.h"
#include "emulator/core/simd.h"

namespace twinptx::emulator {

struct ThreadBlock;
struct Grid;

// One call of a function by some lanes of a warp.
struct Activation {
  struct alignas(64) Line {
    std::array<Word, 16> words;
  };
  const Code* code = nullptr;
  std::vector<Line> lines;
  Activation* caller = nullptr;
  const MicroOp* call = nullptr;  // in the caller
  Mask lanes = 0;                 // those that have not returned
  std::uint32_t depth = 0;
  std::uint32_t local_base = 0;  // its part of each lane's stack
  std::uint32_t local_end = 0;
  std::uint64_t register_bytes = 0;  // of one lane, with the callers'

  Word* frame() { return lines.front().words.data(); }
};

// Lanes of a warp that stand at the same op of the same activation.
struct LaneGroup {
  enum class State : std::uint8_t {
    ready,
    waiting,  // waits for other lanes of the warp
    arrived,  // waits at a barrier for other warps
  };
  Activation* activation = nullptr;
  const MicroOp* pc = nullptr;
  Mask lanes = 0;
  State state = State::ready;
  bool yielded = false;  // lets the others go first
  Word members = 0;      // the value of Collective::members while it waits

  [[nodiscard]] const Collective& collective() const {
    return activation->code->collectives[pc->target];
  }
};

// What one cp.async has read and not yet written.
struct AsyncCopy {
  const Site* site = nullptr;
  Mask lanes = 0;
  std::array<Address, warp_size> targets{};
  std::array<std::uint32_t, warp_size> commits{};  // of each lane since then
  std::array<std::array<std::byte, 16>, warp_size> data{};
};

struct Warp {
  ThreadBlock* block = nullptr;
  Grid* grid = nullptr;
  unsigned index = 0;
  Mask live = 0;  // the lanes that exist and have not exited
  std::vector<LaneGroup> groups;
  std::vector<std::unique_ptr<Activation>> activations;  // the kernel's first
  Activation* activation = nullptr;                      // of the running op
  const MicroOp* pc = nullptr;

  std::vector<std::byte> stacks;  // lane after lane
  std::uint32_t stack_bytes = 0;  // of one lane
  std::vector<AsyncCopy> copies;

  std::int64_t turn = 0;  // backward branches until it lets other warps run
  std::uint64_t loops = 0;
  std::uint64_t polled_at = 0;  // Grid::progress
  unsigned idle_polls = 0;
  bool interrupted = false;
  Mask awaited = 0;    // lanes that a collective names, and that are elsewhere
  Mask bypassing = 0;  // those of them that have accessed memory since

  WarpOrder order;

  std::byte* stack(unsigned lane) { return stacks.data() + std::size_t{lane} * stack_bytes; }
};

struct Barrier {
  unsigned arrivals = 0;  // warps
  unsigned expected = 0;  // 0 for all that have not exited
  Mask arrived = 0;       // bit i is warp i
  Mask waiting = 0;
  unsigned voters = 0;
  unsigned votes = 0;
  std::optional<ThreadClocks> clocks;  // if not all threads wait at it
};

struct ThreadBlock {
  std::uint64_t number = 0;  // x varies fastest
  Dim3 index{};
  std::vector<Warp> warps;
  Mask live_warps = 0;  // bit i is warp i
  std::array<Barrier, 16> barriers;
  std::vector<std::unique_ptr<Buffer>> shared;  // the variables that it has touched
  std::uint64_t branch_inputs =
      0;                       // reads of memory or of the clock on which its branches may depend
  CycleDetector idle;          // while Grid::progress stays the same
  CycleDetector endless_loop;  // while `branch_inputs` does
  std::uint64_t loops_when_watched = 0;  // of all its warps, when `endless_loop` last looked
  BlockOrder order;
};

struct Grid {
  Machine& machine;
  const Launch& launch;
  const LoadedKernel& kernel;
  const Code& code;
  Buffer parameters;
  Address workspace = 0;  // of a cooperative launch
  std::array<std::vector<Word>, 3> thread_indices;
  std::vector<std::vector<std::unique_ptr<Activation>>> spare_activations;  // by Code::number
  std::optional<std::minstd_rand> random;                                   // unless the seed is 0
  StatusFlags status = 0;
  std::uint64_t progress = 0;  // grows with whatever could end another thread's wait
  std::uint64_t polls = 0;
  GridOrder order;
  LanePattern pattern;  // for LaneAddresses
};

// Ends the launch. Its finding has been added.
struct Stop : std::exception {
  explicit Stop(Fault cause) : fault(cause) {}
  Fault fault;
};

// A thread that keeps looking at flags while memory stays the same is waiting for another.
inline void note_poll(Warp& warp) {
  const auto progress = warp.grid->progress;
  warp.idle_polls = std::exchange(warp.polled_at, progress) == progress ? warp.idle_polls + 1 : 0;
  ++warp.grid->polls;
}

inline bool should_yield(const Warp& warp) { return warp.turn <= 1 || warp.idle_polls >= 2; }

inline unsigned first_lane(Mask mask) { return static_cast<unsigned>(std::countr_zero(mask)); }
inline Mask lane_bit(unsigned lane) { return Mask{1} << lane; }

// The lanes in `mask` whose value in the row is `value`.
template <class T>
Mask lanes_holding(const Word* frame, Slot slot, Mask mask, T value) {
  T difference = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    difference |= read_lane<T>(frame, slot, lane) ^ value;
  }
  if (difference != 0) {
    for_each_lane(mask, [&](unsigned lane) {
      mask &= read_lane<T>(frame, slot, lane) == value ? all_lanes : ~lane_bit(lane);
    });
  }
  return mask;
}

// Sets each lane in `mask` to value(lane).
template <class T, class Value>
[[gnu::always_inline]] inline void write_row(Word* frame, Slot slot, Mask mask,
                                             const Value& value) {
  if (mask == all_lanes) {
#ifndef __clang__
#pragma GCC ivdep  // rows are the same or disjoint
#endif
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      const auto result = static_cast<T>(+value(lane));
      std::memcpy(frame + slot + lane * (sizeof result / 4), &result, sizeof result);
    }
  } else {
    for_each_lane(
        mask, [&](unsigned lane) { write_lane(frame, slot, lane, static_cast<T>(+value(lane))); });
  }
}

inline void fill_row(Word* frame, Slot slot, Mask mask, std::uint64_t value, bool wide) {
  if (wide) {
    write_row<std::uint64_t>(frame, slot, mask, [value](unsigned) { return value; });
  } else {
    write_row<Word>(frame, slot, mask, [value](unsigned) { return value; });
  }
}

// scheduler.cpp
LaunchResult run_grid(Machine& machine, const Launch& launch);

// interpreter.cpp: runs the warp until no lane is ready or its turn is over.
void run_warp(Warp& warp);

// calls.cpp. In these and the next, `group` is no longer among the warp's groups.
void start_kernel(Warp& warp);
void call_function(Warp& warp, const LaneGroup& group);
void leave_function(Warp& warp, const LaneGroup& group);
void exit_threads(Warp& warp, const LaneGroup& group);
// Makes the stack reach `end`, or stops the launch.
void extend_stack(Warp& warp, Activation& activation, std::uint64_t end, Mask lanes);

// collectives.cpp
// Does the op at once if the group holds all the lanes that it waits for.
bool run_collective_alone(Warp& warp, LaneGroup group);
void wait_at_collective(Warp& warp, const LaneGroup& group);
// Lets lanes go on whose partners have all come or exited.
void resolve_collectives(Warp& warp);
void resolve_barriers(ThreadBlock& block);

// instructions/collectives.cpp: does a warp's collective for all the groups that take part.
void run_collective(Warp& warp, std::span<const LaneGroup> groups);
// instructions/async_copy.cpp
void finish_async_copies(Warp& warp, Mask lanes);

}  // namespace twinptx::emulator
