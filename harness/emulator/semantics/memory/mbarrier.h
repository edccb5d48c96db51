// Barriers in shared memory (PTX ISA 9.7.13.15): each counts arrivals, and flips its phase once all
// that it expects have come.
#pragma once

#include "emulator/core/code.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator::semantics {

inline constexpr std::size_t mbarrier_bytes = 8;

// Where the barrier is, and the site of the instruction's access to it.
struct MbarrierOperand {
  AddressOperand pointer;
  const Site* site = nullptr;
};

Action mbarrier_init(const MbarrierOperand& barrier, Slot count);
// `state` receives the barrier as it was. With `drops`, later phases expect `count` fewer.
Action mbarrier_arrive(const MbarrierOperand& barrier, Slot state, Slot count, bool drops);
// After a thread's asynchronous copies. Unless it `counts`, the arrival was not expected.
Action mbarrier_arrive_for_copies(const MbarrierOperand& barrier, bool counts);
// Sets the predicate `done` if the phase has ended: that of a state, or that with a parity.
Action mbarrier_test_state(const MbarrierOperand& barrier, Slot done, Slot state);
Action mbarrier_test_parity(const MbarrierOperand& barrier, Slot done, Slot parity);
// The arrivals that a state still awaited.
Action mbarrier_pending_count(Slot count, Slot state);

}  // namespace twinptx::emulator::semantics
