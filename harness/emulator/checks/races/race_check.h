// Finds data races: compares each access with those in the shadow, and then adds it there.
#pragma once

#include "emulator/core/execution.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

// `values` is null unless the access is a store.
void check_races(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values);

// `conflicts` has a bit for each plane to compare with. `time` is when the access was made.
void check_cells(Warp& warp, const WarpAccess& access, const Site& site, Time time,
                 unsigned conflicts, bool remembers, const StoredValues* values);

// For the work that began last. `changes` says whether a write alters the bytes at an offset.
void check_transfer(Machine& machine, Buffer& buffer, const Transfer& transfer,
                    const std::function<bool(std::uint64_t offset, std::uint64_t bytes)>& changes);
// Those that are not ordered before the work that began last.
std::vector<Transfer> concurrent_transfers(const Machine& machine, const Shadow& shadow);

}  // namespace twinptx::emulator
