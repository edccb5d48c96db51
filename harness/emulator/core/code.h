// A PTX function, decoded for execution by one warp at a time.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "emulator/core/operation.h"
#include "emulator/core/site.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

struct Warp;
struct LoadedFunction;

// Does one instruction for the lanes in `mask`, which is never empty.
using Action = std::function<void(Warp& warp, Word* frame, Mask mask)>;

// A variable in a function's part of the stack. Call parameters live there too.
struct LocalVariable {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct Call {
  LoadedFunction* callee = nullptr;  // null if `target` holds its address
  Slot target = 0;
  std::vector<LocalVariable> arguments;
  std::vector<LocalVariable> results;
};

// An instruction at which lanes wait for each other.
struct Collective {
  enum class Kind : std::uint8_t {
    shuffle_up,
    shuffle_down,
    shuffle_xor,
    shuffle_index,
    vote_all,
    vote_any,
    vote_uniform,
    ballot,
    match_any,
    match_all,
    reduce,
    elect,
    warp_barrier,
    whole_warp,  // the op's action runs once every lane stands at it
    barrier,     // this and those below are barriers of the block
    barrier_arrive,
    barrier_count,
    barrier_and,
    barrier_or,
  };
  Kind kind = Kind::warp_barrier;
  Slot members = 0;  // the mask of lanes, or the barrier's number
  Slot a = 0;
  Slot b = 0;  // a barrier's thread count
  Slot c = 0;
  Slot value = 0;
  Slot predicate = 0;
  bool wide = false;  // `a` has 64 bits
  Word (*combine)(Word, Word) = nullptr;

  [[nodiscard]] bool is_barrier() const { return kind >= Kind::barrier; }
};

enum class Flow : std::uint8_t {
  compute,
  act,
  branch,
  branch_indexed,
  call,
  leave,
  exit,
  collective
};

// What a op adds to the LaunchResult. The other bits come from Program::approximation_flag.
using StatusFlags = std::uint64_t;
inline constexpr StatusFlags status_contracted = 1;

struct MicroOp {
  Flow flow = Flow::compute;
  Slot guard = 0;  // slot 0 holds a true predicate
  Mask guard_flip = 0;
  // In Code::ops, jump_tables, calls or collectives, by `flow`.
  std::uint32_t target = 0;
  StatusFlags status = 0;
  Operation operation;
  Action action;
  const Site* site = nullptr;  // null for `compute`
};

struct JumpTable {
  Slot index = 0;
  std::vector<std::uint32_t> targets;
};

struct Code {
  std::size_t number = 0;  // from 0, within the program
  // Ordered so that running the lanes at the lowest op first lets diverged lanes meet again.
  std::vector<MicroOp> ops;
  std::vector<JumpTable> jump_tables;
  std::vector<Call> calls;
  std::vector<Collective> collectives;
  std::deque<std::vector<Slot>> slot_lists;
  std::deque<LanePattern> patterns;
  std::vector<Word> initial_frame;       // zeros and constants
  std::vector<SlotRange> control_slots;  // the registers that decide where its lanes go
  std::vector<LocalVariable> parameters;
  std::vector<LocalVariable> results;
  std::vector<LocalVariable> locals;  // all, by offset
  std::uint32_t local_bytes = 0;
  std::uint32_t local_alignment = 16;
};

}  // namespace twinptx::emulator
