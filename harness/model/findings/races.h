// data-race: two accesses to one place, at least one a write, that nothing orders.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/findings/emulation.h"

namespace twinptx::findings {

// Work of a stream that is known only by a range of memory.
enum class TransferKind : std::uint8_t {
  copy,
  fill,
  free,
  launch,  // one that read the two ends of the range, and perhaps all between
};

// One side of a race: a thread, or else a transfer.
struct RacingAccess {
  GpuAccessKind kind = GpuAccessKind::read;
  std::optional<TransferKind> transfer;
  GpuThread thread;
  GpuInstruction instruction;
  std::optional<std::string> other_kernel;  // if the finding stands under another launch
};

// Why nothing orders the two.
enum class RaceReason : std::uint8_t {
  between_lanes,
  between_warps,
  between_blocks,
  between_streams,
  volatile_data,
  plain_and_atomic,
  missing_wait,        // one is an asynchronous copy that is still on its way
  non_coherent_load,   // they are ordered, but the read may come from a stale cache
  block_scope_access,  // one of the two is an atomic of block scope
  block_scope_fence,   // for this and those below, `culprit` is that fence or flag
  block_scope_flag,
  missing_acquire,
  missing_release,
};

struct RaceDiagnosis {
  RaceReason reason = RaceReason::between_streams;
  GpuInstruction culprit;
  bool same_block = false;  // so a fence of block scope would do
};

struct DataRace {
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  RacingAccess access;  // where the finding stands
  RacingAccess other;
  RaceDiagnosis diagnosis;
  bool same_value = false;  // both write, and the same bytes
};
Sentences describe(const DataRace& race);
Cause cause_of(const DataRace& race);
std::vector<Related> related_places(const DataRace& race);

}  // namespace twinptx::findings
