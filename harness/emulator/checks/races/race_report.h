// Decides what two unordered accesses amount to, and says which synchronisation is missing.
#pragma once

#include "emulator/core/execution.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

// The access that is about to happen.
struct LaneAccess {
  Warp& warp;
  const WarpAccess& whole;
  const Site& site;
  unsigned lane;
  const StoredValues* values;
};

// A volatile access in the user's code that is not a look at a flag.
inline bool carries_volatile_data(const Site& site) {
  return site.is_volatile && !site.in_library && !site.is_tested;
}

// `in_this_access` says that `earlier` is another lane of the same store.
void judge_race(const LaneAccess& access, ShadowCell earlier, bool in_this_access);

void report_race_with_transfer(const LaneAccess& access, const Transfer& earlier);
void report_race_with_launch(Machine& machine, const Buffer& buffer, std::uint64_t offset,
                             const Transfer& transfer, ShadowCell earlier, bool same_value);
void report_race_of_transfers(Machine& machine, const Buffer& buffer, std::uint64_t offset,
                              const Transfer& transfer, const Transfer& earlier, bool same_value);

}  // namespace twinptx::emulator
