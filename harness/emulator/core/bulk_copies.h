// Bulk copies: their start, and their landing, which is as late as it may be.
//
// One that belongs to a group lands when its thread waits for that group. One that signals an
// mbarrier lands when some thread waits there and the cluster has nothing else to do.
#pragma once

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// Adds a stretch of bytes. Both addresses are generic, and lie alike within 16 bytes.
void add_pieces(BulkCopy& copy, Address to, Address from, std::uint64_t bytes);

// The ticket needs only its warp, its lane and any barrier. Stops the launch at a bad address.
void start_bulk_copy(BulkCopy copy);

void commit_bulk_copies(Warp& warp, Mask lanes);
// Until no more than `pending` of each lane's groups are left. With `only_reads`, the lanes learn
// only that the sources are free.
void wait_for_bulk_copies(Warp& warp, Mask lanes, std::uint32_t pending, bool only_reads);

// Returns the bytes that they count. The mbarrier itself is the caller's to change.
std::uint32_t land_copies_for(Cluster& cluster, Address barrier);
// Those that are left when the cluster ends.
void land_remaining_copies(Cluster& cluster);

}  // namespace twinptx::emulator
