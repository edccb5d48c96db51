// The state of the threads that a worker is running: resident clusters, their blocks and warps, and
// the groups of lanes into which a warp has diverged.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "emulator/core/buffer.h"
#include "emulator/core/bulk_copy.h"
#include "emulator/core/code.h"
#include "emulator/core/cycle_detector.h"
#include "emulator/core/product_queue.h"

namespace twinptx::emulator {

struct Cluster;
struct Grid;
struct ThreadBlock;
struct Worker;

// The activation record of one call of a function by some lanes of a warp.
struct Activation {
  struct alignas(64) CacheLine {
    std::array<Word, row_alignment_words> words;
  };
  const Code* code = nullptr;
  std::vector<CacheLine> registers;
  Activation* caller = nullptr;
  const MicroOp* call = nullptr;  // in the caller
  Mask lanes = 0;                 // those that have not returned
  std::uint32_t depth = 0;
  std::uint32_t local_base = 0;  // its part of each lane's stack
  std::uint32_t local_end = 0;
  std::uint64_t register_bytes = 0;  // of one lane, with the callers'

  Word* frame() { return registers.front().words.data(); }
};

// What suspended lanes wait for. Once woken, they run the same micro-op again.
enum class Suspension : std::uint8_t {
  none,
  mbarrier,  // until its phase ends, or at most until the round does
  cluster_barrier,
  warpgroup,
};

// Lanes of a warp that have the same program counter in the same activation: a warp split.
struct LaneGroup {
  enum class State : std::uint8_t {
    ready,
    waiting,  // at a collective, for other lanes of the warp
    arrived,  // at a barrier, for other warps
    suspended,
  };
  Activation* activation = nullptr;
  const MicroOp* pc = nullptr;
  Mask lanes = 0;
  State state = State::ready;
  Suspension suspension = Suspension::none;
  bool yielded = false;  // lets the others go first
  Word members = 0;      // the value of Collective::members while it waits
  Mask companions = 0;   // the lanes with which it has just left a collective

  [[nodiscard]] bool is_ready() const { return state == State::ready; }
  [[nodiscard]] Word* frame() const { return activation->frame(); }
  [[nodiscard]] const Collective& collective() const {
    return activation->code->collectives[pc->target];
  }
  // Ends its wait, and goes on with the next micro-op.
  void resume(Mask together = 0) {
    *this = {.activation = activation, .pc = pc + 1, .lanes = lanes, .companions = together};
  }
};

// What one asynchronous copy has read and not yet written.
struct AsyncCopy {
  static constexpr std::size_t most_bytes = 16;  // of one lane

  const Site* site = nullptr;  // of the write
  const Site* load = nullptr;
  Mask lanes = 0;
  Mask whole = 0;  // the lanes that read as many bytes as they write
  std::array<Address, warp_size> sources{};
  std::array<Address, warp_size> targets{};
  std::array<std::uint32_t, warp_size> commits{};  // of each lane since then
  std::array<std::array<std::byte, most_bytes>, warp_size> data{};
};

// How many registers each thread of a warp may use; see register_pool.h.
struct RegisterShare {
  unsigned held = 0;  // 0 while it has those that it started with
  int given = 0;      // to the pool, less those that it has taken
  unsigned wanted = 0;
  const Site* request = nullptr;  // at which it waits for `wanted`
};

struct Warp {
  ThreadBlock* block = nullptr;
  Worker* worker = nullptr;
  const Grid* grid = nullptr;
  unsigned index = 0;
  Mask live = 0;                                         // the lanes that exist and have not exited
  std::vector<LaneGroup> groups;                         // all but the one that is running
  std::vector<std::unique_ptr<Activation>> activations;  // the kernel's first

  // Where the running group stands. `pc` is not kept up for micro-ops that only compute.
  Activation* activation = nullptr;
  const MicroOp* pc = nullptr;

  std::vector<std::byte> stacks;  // lane after lane
  std::uint32_t stack_bytes = 0;  // of one lane
  std::vector<AsyncCopy> copies;
  ProductQueue products;
  RegisterShare registers;
  std::array<std::uint32_t, warp_size> bulk_groups{};  // that each lane has committed
  std::array<Mask, warp_size> bulk_leaders{};  // by lane, those whose tickets its copies have
  unsigned async_lane = 0;      // the one whose asynchronous operation is being checked
  Mask in_cluster_barrier = 0;  // the lanes that have arrived in this phase

  std::int64_t time_slice = 0;               // the backward branches and calls that are left of it
  std::uint64_t loops = 0;                   // those that it has taken in all
  std::uint64_t polled_at = 0;               // Worker::progress
  unsigned idle_polls = 0;                   // in a row, with no progress between them
  unsigned yields = 0;                       // see yield_to_waiting_lanes
  bool preempted = false;                    // it runs no more in this round
  Suspension suspension = Suspension::none;  // that the running micro-op has asked for
  Mask timed_out = 0;                        // lanes whose wait at an mbarrier has ended in vain
  bool is_traced = false;                    // a listener has asked to hear of each of its steps
  Mask awaited = 0;    // lanes that a collective names, and that are elsewhere
  Mask bypassing = 0;  // those of them that have accessed memory since

  std::byte* stack(unsigned lane) { return stacks.data() + std::size_t{lane} * stack_bytes; }
};

// One of a block's numbered barriers. It counts warps, and in its masks bit i is warp i.
struct Barrier {
  unsigned arrivals = 0;
  unsigned expected = 0;  // 0 for all that have not exited
  Mask arrived = 0;
  Mask waiting = 0;  // a warp may arrive and go on
  unsigned voters = 0;
  unsigned votes = 0;
};

inline constexpr unsigned barrier_count = 16;

struct ThreadBlock {
  std::uint64_t number = 0;  // x varies fastest
  Dim3 index{};
  Cluster* cluster = nullptr;
  unsigned rank = 0;  // in it
  std::vector<Warp> warps;
  Mask live_warps = 0;  // bit i is warp i
  std::array<Barrier, barrier_count> barriers;
  std::vector<std::unique_ptr<Buffer>> shared;  // the variables that it has touched

  // Counts its reads of memory or of the clock on which a branch may depend.
  std::uint64_t branch_inputs = 0;
  CycleDetector spinning;                // while Worker::progress stays the same
  CycleDetector endless_loop;            // while `branch_inputs` does
  std::uint64_t loops_when_sampled = 0;  // of all its warps, by `endless_loop`

  // These stay when the next block takes this one's place.
  Attachments attachments;

  // Whether it counts every warp of the block.
  [[nodiscard]] bool is_block_wide(const Barrier& barrier) const {
    return barrier.expected == 0 || barrier.expected == warps.size();
  }
};

// Blocks that start together, and reach each other's shared memory. In a launch with no clusters,
// each block is one.
struct Cluster {
  std::vector<ThreadBlock> blocks;  // by rank
  bool has_barrier_arrivals = false;
  std::vector<BulkCopy> copies;  // that have yet to land, oldest first
  std::uint32_t started_copies = 0;
  std::map<Address, MbarrierPhase> phases;  // by mbarrier, once there is something to remember

  // These stay when the next cluster takes this one's place.
  Attachments attachments;
};

}  // namespace twinptx::emulator
