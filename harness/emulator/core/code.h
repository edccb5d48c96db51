// A function, decoded for execution by one warp at a time. This is what a front end gives the core.
//
// An instruction becomes one or more micro-ops. The core interprets only their `flow`: what they
// compute, load or store is behind a function pointer. Code never changes once it is decoded, so
// any number of workers may run it at once.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "emulator/core/buffer.h"
#include "emulator/core/machine_instruction.h"
#include "emulator/core/operation.h"
#include "emulator/core/site.h"

namespace twinptx::emulator {

class DeviceFunction;
struct Grid;
struct LaneGroup;
struct SharedVariable;
struct Warp;

// Does one instruction for the lanes in `mask`, which is never empty. All that it changes must
// belong to the warp, its block or its worker, or be the memory that the instruction addresses.
using Action = std::function<void(Warp& warp, Word* frame, Mask mask)>;

// A variable in a function's part of the stack. Call parameters live there too.
struct LocalVariable {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct Call {
  const DeviceFunction* callee = nullptr;  // null if `target` holds its address
  Slot target = 0;
  std::vector<LocalVariable> arguments;
  std::vector<LocalVariable> results;
};

struct JumpTable {
  Slot index = 0;
  std::vector<std::uint32_t> targets;
};

// Passes values among the lanes of a collective, as a shuffle or a vote does. Each group may stand
// at another instruction, with registers of its own.
using Exchange = void (*)(Warp& warp, std::span<const LaneGroup> groups);

// An instruction at which lanes wait for each other.
struct Collective {
  enum class Kind : std::uint8_t {
    exchange,      // waits for the lanes that have the same mask and the same `exchange`
    warp_barrier,  // __syncwarp
    convergence,   // waits like it, but only while that holds nobody up; see convergence.h
    whole_warp,    // the micro-op's action runs once every lane stands at this very one
    barrier,       // this and those below are barriers of the block
    barrier_arrive,
    barrier_count,
    barrier_and,
    barrier_or,
  };
  Kind kind = Kind::warp_barrier;
  Exchange exchange = nullptr;
  Slot members = 0;  // the mask of lanes, or the barrier's number
  Slot a = 0;        // a barrier's vote
  Slot b = 0;        // a barrier's thread count
  Slot c = 0;
  Slot value = 0;  // the results
  Slot predicate = 0;
  bool wide = false;          // `a` has 64 bits
  bool among_active = false;  // an exchange that has no mask, and takes the lanes that run it
  bool aligned = false;       // a barrier that all lanes of a warp must reach by one instruction

  [[nodiscard]] bool is_barrier() const { return kind >= Kind::barrier; }
};

enum class Flow : std::uint8_t {
  compute,  // runs `operation`
  act,      // runs `action`
  branch,
  branch_indexed,
  call,
  leave,  // returns from the function
  exit,   // ends the thread
  collective,
};

// Sticky flags that running a micro-op raises for the LaunchResult. The other bits come from
// Program::approximation_flag.
using StatusFlags = std::uint64_t;
inline constexpr StatusFlags status_contracted = 1;
inline constexpr StatusFlags status_read_clock = 2;
// These three are raised only under Decoding::literal.
inline constexpr StatusFlags status_unspecified = 4;  // it read the active mask, or divided by zero
inline constexpr StatusFlags status_fusable = 8;      // a product that ptxas may fuse into a sum
inline constexpr StatusFlags status_fusable_pair =
    16;  // of .f32x2, which ptxas 13.0 fuses under --fmad=false too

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

// A predicate as an operand.
struct Condition {
  Slot slot = 0;
  Mask flip = 0;

  [[nodiscard]] Mask lanes(const Word* frame) const { return frame[slot] ^ flip; }
};

// Where the values that an instruction reads go. Registers are numbered as the front end likes.
struct DataFlow {
  enum class Kind : std::uint8_t {
    none,     // the micro-op is not the first of an instruction
    use,      // they have an effect beyond its results
    load,     // likewise, and all that it reads from memory goes only to its results
    compute,  // they go to its results, like those of all below
    select,   // but only one of the first two, by `conditions[0]`
    both,     // but of two predicates, one that is false makes the other idle
    either,   // or one that is true
  };
  Kind kind = Kind::none;
  std::uint16_t sources = 0;
  std::uint16_t results = 0;
  // In Code::flow_registers: that of the guard, those of the sources, and those of the results.
  std::uint32_t first_register = 0;
  Condition guard;
  std::array<Condition, 2> conditions{};
};
inline constexpr std::uint32_t no_register = ~std::uint32_t{0};

// A row that holds one word of a constant bank in every lane, throughout a launch.
struct BankWord {
  Slot slot = 0;
  std::uint32_t bank = 0;
  std::uint32_t offset = 0;
};

// A row that holds the address of a shared variable in every lane. See shared_memory.h.
struct SharedAddressRow {
  Slot slot = 0;
  const SharedVariable* variable = nullptr;
  std::uint64_t offset = 0;
  bool wide = false;  // it has 64 bits
};

// Shared memory as an assembler has laid it out, with no gaps between the variables.
struct SharedLayout {
  Allocation variables;  // the launch's dynamic bytes follow
  Allocation reserved;   // for cooperative_groups
};

struct Code {
  // Ordered so that running the lanes with the lowest program counter first lets diverged lanes
  // reconverge. The last one is a `leave`.
  std::vector<MicroOp> ops;
  std::vector<JumpTable> jump_tables;
  std::vector<Call> calls;
  std::vector<Collective> collectives;
  std::deque<std::vector<Slot>> slot_lists;
  std::vector<Word> initial_frame;        // zeros and constants
  std::vector<SlotRange> control_slots;   // the registers that decide where its lanes go
  std::vector<SlotRange> register_slots;  // all but the constants
  std::vector<LocalVariable> parameters;
  std::vector<LocalVariable> results;
  std::vector<LocalVariable> locals;  // all, by offset
  std::uint32_t local_bytes = 0;
  std::uint32_t local_alignment = 16;

  std::vector<SharedAddressRow> shared_rows;  // only PTX has these

  // Only PTX has these, and only for Settings::check_uninitialized.
  std::vector<DataFlow> data_flows;  // like `ops`
  std::vector<std::uint32_t> flow_registers;

  // Only machine code has these.
  bool has_convergence_barriers = false;  // lanes join at collectives alone, and `ops` in any order
  std::optional<SharedLayout> shared_layout;
  std::function<std::vector<Buffer>(const Grid& grid)> make_banks;
  std::vector<BankWord> bank_words;
  std::deque<MachineInstruction> instructions;  // with Settings::counts

  // Program fills in these two.
  std::size_t number = 0;     // from 0, in the order of decoding
  std::size_t sites_end = 0;  // all its sites have a lower number
};

}  // namespace twinptx::emulator
