// data-race: two accesses to one place, at least one a write, that nothing orders.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/findings/emulation.h"
#include "model/schedule.h"

namespace twinptx::findings {

// Work of a stream that is known only by a range of memory.
enum class TransferKind : std::uint8_t {
  copy,
  fill,
  free,
  allocation,  // by a node of a graph
  condition,   // the test of a conditional node
  launch,      // one that read the two ends of the range, and perhaps all between
};

// An instruction that a race's advice names.
struct RacePlace {
  GpuInstruction instruction;
  bool is_near = false;  // it has lost its own line, and has that of the code before it
};

// An operation that goes on apart from the thread that has started it.
enum class AsyncWork : std::uint8_t {
  signalling_copy,  // an mbarrier tells of its end
  grouped_copy,     // a wait for its group does
  wgmma,
};

// One side of a race: a thread, or else a transfer.
struct RacingAccess {
  GpuAccessKind kind = GpuAccessKind::read;
  std::optional<TransferKind> transfer;
  GpuThread thread;
  GpuInstruction instruction;
  bool is_near = false;                     // as in RacePlace
  std::optional<AsyncWork> async;           // that the thread has started
  std::optional<std::string> other_kernel;  // if the finding stands under another launch
};

std::string_view racing_verb(GpuAccessKind kind);
// "thread 0 of block 1 writes".
std::string racing_phrase(const RacingAccess& access);

// How far apart two threads are. What orders the nearer ones cannot order the farther.
enum class RaceScope : std::uint8_t { lanes, warps, blocks, streams };

// What two pieces of work in different streams have to do with each other.
enum class Kinship : std::uint8_t { none, graph_nodes, parent_and_child };

// Why nothing orders the two.
enum class RaceReason : std::uint8_t {
  unsynchronized,  // nothing tries to
  volatile_data,
  plain_and_atomic,
  missing_wait,        // one is an asynchronous copy that is still on its way
  late_wait,           // or whose thread has waited for it only behind a barrier
  unshared_wait,       // or has told no other thread that it has waited
  non_coherent_load,   // they are ordered, but the read may come from a stale cache
  block_scope_access,  // one of the two is an atomic of block scope
  async_work,          // one is an AsyncWork, or both are
  proxy_fence,         // they are ordered, but the later takes another way to memory
  tensor_map_fence,    // likewise
  outside_lock,        // this and those below have a HandOff
  early_flag,
  other_flag,
  faulty_hand_off,
};

enum class FenceFault : std::uint8_t { none, missing, too_narrow };

// What one thread does to pass data on, or to take it over.
struct HandOffSide {
  RacePlace flag;  // its access to the flag or the lock
  FenceFault fault = FenceFault::none;
  RacePlace narrow_fence;
  bool has_narrow_flag = false;
  bool lacks_barrier = false;       // between the racing access and another thread's `flag`
  bool is_fenced_by_clang = false;  // which the source does not ask for
};

struct HandOff {
  HandOffSide release;
  HandOffSide acquire;
  bool is_lock = false;
};

struct RaceDiagnosis {
  RaceScope scope = RaceScope::streams;
  RaceReason reason = RaceReason::unsynchronized;
  HandOff hand_off;
  bool is_volatile = false;  // both accesses are volatile or atomic
  Kinship kinship = Kinship::none;
  bool is_in_cluster = false;  // they are in different blocks of one
};

struct DataRace {
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  RacingAccess access;  // where the finding stands
  RacingAccess other;
  RaceDiagnosis diagnosis;
  bool same_value = false;           // both write, and the same bytes
  std::optional<Schedule> schedule;  // if the launch's own did not show it
};
Sentences describe(const DataRace& race);
Cause cause_of(const DataRace& race);
// The other access comes first, and then the places that the advice names.
std::vector<Related> related_places(const DataRace& race);
// For "Not checked".
std::string untried_order_text(std::string_view kernel);
// Null for any other finding, and for one that was read from a file.
const DataRace* race_of(const Finding& finding);

}  // namespace twinptx::findings
