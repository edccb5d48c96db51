// What goes wrong with bulk copies, their mbarriers, and the shared memory of a cluster.
#pragma once

#include "model/findings/kernel_faults.h"
#include "model/findings/races.h"

namespace twinptx::findings {

// In one phase of an mbarrier.
struct WrongTransactionCount {
  GpuThread thread;  // that has announced the bytes, or else has started a copy
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  std::int64_t expected_bytes = 0;
  std::int64_t copied_bytes = 0;
  std::optional<GpuInstruction> copy;  // the latest
};
Sentences describe(const WrongTransactionCount& wrong);
std::vector<Related> related_places(const WrongTransactionCount& wrong);

// More arrivals than the phase of an mbarrier still waits for.
struct SurplusArrival {
  GpuThread thread;
  std::uint32_t arrivals = 0;
  std::uint32_t pending = 0;
  std::uint32_t expected = 0;
};
Sentences describe(const SurplusArrival& surplus);

// By an instruction that reaches only the shared memory of its own block.
struct AccessToOtherBlock {
  GpuThread thread;
  std::string opcode;
  std::uint32_t rank = 0;
};
Sentences describe(const AccessToOtherBlock& access);

// An access to the shared memory of a block that may have exited, or may not have started.
struct UseOfAbsentBlock {
  RacingAccess access;
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  unsigned owner_rank = 0;
  bool is_own_block = false;  // of the thread that has started the operation
  bool is_before_start = false;
};
Sentences describe(const UseOfAbsentBlock& use);
Cause cause_of(const UseOfAbsentBlock& use);

struct InvalidClusterRank {
  ThreadAccess access;
  std::uint32_t rank = 0;
  std::size_t blocks = 0;
};
Sentences describe(const InvalidClusterRank& invalid);

enum class CopyFault : std::uint8_t {
  size,            // `value` is no multiple of 16
  tile_alignment,  // `value` is the tile's address modulo 128
  coordinate,      // `value` is the offset of the box in its row, in bytes
  negative_store,
  no_tensor_map,
  rank,             // `value` is that of the map
  mode,             // the map is for tiles and the copy for im2col, or the reverse
  reduction,        // the map's type has none of that kind
  foreign_barrier,  // it lies in another block than the copy's target
};

// A copy that a GPU refuses, or whose effect is not defined.
struct InvalidCopy {
  GpuThread thread;
  CopyFault fault = CopyFault::size;
  std::int64_t value = 0;
};
Sentences describe(const InvalidCopy& invalid);

}  // namespace twinptx::findings
