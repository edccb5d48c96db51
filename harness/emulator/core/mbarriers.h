// mbarrier objects (PTX ISA 9.7.13.15). A phase ends when all the arrivals that it expects have
// come, and as many bytes of copies as were announced.
//
// ptxas builds their 64 bits itself, so these are known for sm_90, and PTX gets them too: bit 63 is
// the phase, bits 43 to 62 minus the arrivals that are pending, and bits 1 to 20 minus those that
// each phase expects. The bytes that are pending are kept between them.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

struct Mbarrier {
  std::uint32_t expected = 0;  // arrivals, like the next
  std::uint32_t pending = 0;
  std::int32_t pending_bytes = 0;
  bool phase = false;
};

inline constexpr unsigned mbarrier_bytes = 8;

Mbarrier unpack_mbarrier(std::uint64_t bits);
std::uint64_t pack_mbarrier(const Mbarrier& barrier);

struct MbarrierChange {
  std::uint32_t arrivals = 0;
  bool drops = false;  // later phases expect as many fewer
  std::uint32_t expected_bytes = 0;
  std::uint32_t completed_bytes = 0;
};

// By a thread whose access at that generic address has been checked. Returns the bits from before.
std::uint64_t change_mbarrier(Warp& warp, unsigned lane, const Site& site, Address address,
                              const MbarrierChange& change);
// A thread has written all its bits.
void note_new_mbarrier(Warp& warp, Address address);
// A thread has found that its phase has not ended.
void note_mbarrier_wait(Warp& warp, Address address);
// Checks the address of the copy's mbarrier.
void note_copy_for_mbarrier(const BulkCopy& copy);

// Lands the copies for which some thread waits. Returns whether there were any.
bool land_awaited_copies(Cluster& cluster);

// For a cluster that cannot go on: ends the launch if that is for bytes which never come.
void stop_if_bytes_are_missing(Cluster& cluster);
// For one whose threads all wait, some at mbarriers. Their loops may never repeat a state, as that
// of cuda::barrier reads the clock. So this does the same once bytes are missing for many rounds.
void note_round_of_waits(Cluster& cluster);
// For one that has ended: reports copies that no phase has expected.
void check_unexpected_copies(Cluster& cluster);

}  // namespace twinptx::emulator
