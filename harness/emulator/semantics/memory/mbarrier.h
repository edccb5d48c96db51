// The instructions on an mbarrier (PTX ISA 9.7.13.15). core/mbarriers.h keeps its state.
#pragma once

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator::semantics {

struct MbarrierOperand {
  AddressOperand pointer;
  const Site* site = nullptr;
};

// Each is a row of words.
struct MbarrierCounts {
  Slot arrivals = 0;
  Slot expected_bytes = 0;
  Slot completed_bytes = 0;
  bool drops = false;
};

using LaneBits = std::function<std::uint64_t(const Word* frame, unsigned lane)>;
// Gets the bits that one of `lanes` has found.
using KeepState = std::function<void(Word* frame, unsigned lane, Mask lanes, std::uint64_t bits)>;

Action mbarrier_write(const MbarrierOperand& barrier, LaneBits bits);
Action mbarrier_update(const MbarrierOperand& barrier, const MbarrierCounts& counts,
                       KeepState keep_state = {});
// Whether the phase is over whose parity is the highest bit of `state`. With `suspends`, the lanes
// first sleep for as long as other threads can run.
Action mbarrier_test(const MbarrierOperand& barrier, Slot done, LaneBits state, bool suspends);

}  // namespace twinptx::emulator::semantics
